/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A kind of resource that threads stall on. A new cause is a file, and a row in stalls.c. */
#ifndef SNAG_ANALYSIS_CAUSE_H
#define SNAG_ANALYSIS_CAUSE_H

#include "finding.h"
#include "sums.h"

/* The stalls of some threads on one resource. */
struct stall {
	const struct cause *cause;
	uint32_t resource;
	uint32_t *series;
	struct rate before, during;
	double added;
};

struct cause {
	/* Whether a stalled series is this cause's. May change *resource, to group series. */
	bool (*claims)(const struct comparison *periods, const struct series_key *key,
		       uint32_t *resource);
	/* Completes "waited for ...". */
	char *(*describe)(const struct comparison *periods, const struct stall *stall);
	/* If threads hold the resource: how much of the stall each of the model's is behind. */
	void (*weigh_holders)(const struct comparison *periods, const struct stall *stall,
			      double *weights);
	/* Ends the path here. The finding comes with its resource, and the holders as culprits. */
	void (*conclude)(const struct comparison *periods, const struct stall *stall,
			 struct finding *finding);
	/* Optional: whether the stall is idleness after all. */
	bool (*excuses)(const struct comparison *periods, const struct stall *stall);
	bool exclusive; /* one thread holds it at a time */
};

extern const struct cause cpu_cause, disk_cause, lock_cause, service_cause, pipe_cause,
	unknown_cause;

/* The stalls that grew, largest first, of the threads that are flagged. */
struct stall *gather_stalls(const struct comparison *periods, const bool *threads);
void stalls_free(struct stall *stalls);

/* For weigh_holders: credits each wait to whoever ended it. */
void weigh_wakers(const struct comparison *periods, const struct stall *stall, double *weights);
/* What a thread at the end of a path did instead, such as "ran 800 ms/s, up from 10 ms/s". */
char *describe_activity(const struct comparison *periods, const struct thread *thread);

#endif

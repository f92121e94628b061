/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a diagnosis says. Threads are the model's, which must outlive it. */
#ifndef SNAG_ANALYSIS_FINDING_H
#define SNAG_ANALYSIS_FINDING_H

#include "ranges.h"

struct culprit {
	const struct thread *thread; /* of a process, the one that did most */
	double share;
	bool is_process;
};

/* Some threads that waited for one resource. Rates are in thread-seconds a second. */
struct hop {
	char *who;
	const struct thread *thread; /* the one that waited most */
	int threads;
	const char *kind;
	char *resource;
	double before, during;
	double mean_before_s, mean_during_s; /* of one wait; NAN if none ended */
};

struct finding {
	const char *cause; /* NULL if the path ends in something that snag cannot explain */
	const char *title;
	struct tick_range window;
	double share;
	double lost_s; /* thread time, by which findings are ranked */
	char *resource;
	struct hop *path;
	struct culprit *culprits;
	char *summary;
	char **evidence; /* lines that follow the path */
	char *advice;
};

void finding_free(struct finding *finding);

/*
 * Ranks those who have at least `least` of the weights, of which there is one
 * for each thread of the model. Gives the sum of the weights that are positive.
 */
double rank_culprits(const struct model *model, const double *weights, bool by_process,
		     double least, struct culprit **culprits);
/* Like "backup.sh (2291) 97%, gzip (2292) 3%". */
char *describe_culprits(const struct culprit *culprits);

#endif

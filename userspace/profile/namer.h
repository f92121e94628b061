/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From addresses to the names of stacks. An errand's job, whose tables live from one to the next. */
#ifndef SNAG_PROFILE_NAMER_H
#define SNAG_PROFILE_NAMER_H

#include "base/errand.h"
#include "capture/figures.h"
#include "profile.h"
#include "store/words.h"
#include "symbol_table.h"
#include "user_frames.h"

/* Jobs are booked in their order, so a wait's stack has its name by the time that it is used. */
enum job_purpose {
	JOB_SAMPLE,
	JOB_NAME_STACK, /* of the sensor's, which has an id */
	JOB_NAME_SLEEPER, /* likewise, but the stack is yet to be read from the thread */
	JOB_WAIT, /* books time to one of those */
};

struct stack_job {
	enum job_purpose purpose;
	struct figure figure;
	struct gain gain;
	int64_t events;
	uint64_t id;
	uint64_t *kernel; /* an array, from the innermost on; or a guest's one address */
	struct user_stack user;
	char *name;
};

struct namer {
	struct stack_job *jobs; /* an array */
	struct code_spaces spaces;
	struct symbol_table kernel;
	size_t modules_hash;
	struct guest_table *guests;
};

struct namer *namer_new(const struct profile_options *options);
void jobs_free(struct stack_job *jobs);
/* With no jobs, it reads the kernel's symbols ahead. */
extern const struct errand_ops namer_errand;

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From addresses to the names of stacks. All of it is an errand's job, and lives from one to the next. */
#ifndef SNAG_PROFILE_NAMER_H
#define SNAG_PROFILE_NAMER_H

#include "base/errand.h"
#include "binaries.h"
#include "capture/figures.h"
#include "profile.h"
#include "store/words.h"
#include "symbol_table.h"

/* What is to be booked once its stack has a name. */
struct stack_job {
	struct figure figure;
	struct gain gain;
	int64_t events;
	uint64_t *kernel,
		*user; /* arrays, from the innermost on. A guest's address is the kernel's */
	char *name;
};

struct namer {
	struct stack_job *jobs; /* an array */
	struct binaries binaries;
	struct named_process *processes;
	struct symbol_table kernel;
	bool has_read_kernel;
	struct guest_table *guests;
	int64_t round;
};

struct namer *namer_new(const struct profile_options *options);
void jobs_free(struct stack_job *jobs);
extern const struct errand_ops namer_errand;

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Work that can hang on someone else's trouble, such as a dead mount or a held
 * mmap lock. It runs in a process of its own, which is left behind if it is late.
 */
#ifndef SNAG_BASE_ERRAND_H
#define SNAG_BASE_ERRAND_H

#include <stdbool.h>
#include <stdint.h>

/* `run` has no open file and may touch only its data, which `discard` frees if the errand is given up. */
struct errand_ops {
	void (*run)(void *data);
	void (*discard)(void *data);
};

/* In place of a process, for errands that concern none. */
enum { ERRAND_CONTAINERS = -1, ERRAND_EVERY_PROCESS = -2, ERRAND_STACKS = -3 };

struct errand;

/* NULL, with the data discarded, while one that concerns the same process is still hanging. */
struct errand *errand_start(const struct errand_ops *ops, void *data, int pid);
/* True if it is done within the time. The errand is then gone, and the data the caller's again. */
bool errand_finish(struct errand *errand, int64_t patience_ns);
void errand_abandon(struct errand *errand);
/* All of the above, with the patience that a recorder can afford. */
bool errand_run(const struct errand_ops *ops, void *data, int pid);

#endif

// SPDX-License-Identifier: GPL-2.0-or-later
#include "errand.h"

#include <pthread.h>

#include "clock.h"
#include "memory.h"

#define PATIENCE_NS (250 * NS_PER_MS)
#define MAX_HANGING 16

struct errand {
	const struct errand_ops *ops;
	void *data;
	int pid;
	pthread_t thread;
};

static struct errand *hanging[MAX_HANGING];

static void *run(void *argument)
{
	struct errand *errand = argument;

	errand->ops->run(errand->data);
	return NULL;
}

/* Clears away those that have come back. */
static bool may_start(int pid)
{
	size_t count = 0;

	for (struct errand **each = hanging; each < hanging + MAX_HANGING; each++) {
		if (*each && !pthread_tryjoin_np((*each)->thread, NULL)) {
			(*each)->ops->discard((*each)->data);
			free(*each);
			*each = NULL;
		}
		if (*each && (*each)->pid == pid)
			return false;
		count += !!*each;
	}
	/* The rest is room for those that are under way. */
	return count < MAX_HANGING / 2;
}

struct errand *errand_start(const struct errand_ops *ops, void *data, int pid)
{
	struct errand *errand = xcalloc(1, sizeof(*errand));

	*errand = (struct errand){ .ops = ops, .data = data, .pid = pid };
	if (may_start(pid) && !pthread_create(&errand->thread, NULL, run, errand))
		return errand;
	ops->discard(data);
	free(errand);
	return NULL;
}

bool errand_finish(struct errand *errand, int64_t patience_ns)
{
	int64_t until_ns = monotonic_ns() + patience_ns;
	struct timespec until = { until_ns / NS_PER_S, until_ns % NS_PER_S };

	if (pthread_clockjoin_np(errand->thread, NULL, CLOCK_MONOTONIC, &until))
		return false;
	free(errand);
	return true;
}

void errand_abandon(struct errand *errand)
{
	for (size_t i = 0; errand && i < MAX_HANGING; i++) {
		if (!hanging[i]) {
			hanging[i] = errand;
			return;
		}
	}
}

bool errand_run(const struct errand_ops *ops, void *data, int pid)
{
	struct errand *errand = errand_start(ops, data, pid);

	if (errand && errand_finish(errand, PATIENCE_NS))
		return true;
	errand_abandon(errand);
	return false;
}

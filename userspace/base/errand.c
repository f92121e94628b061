// SPDX-License-Identifier: GPL-2.0-or-later
#include "errand.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "clock.h"
#include "files.h"
#include "memory.h"

#define PATIENCE_NS (250 * NS_PER_MS)
#define MAX_HANGING 16
#define STACK_BYTES (1UL << 20)

struct errand {
	const struct errand_ops *ops;
	void *data;
	int pid;
	pthread_t thread;
};

static struct errand *hanging[MAX_HANGING];

static void close_every_file(void)
{
	int *fds = list_numbers("/proc/self/fd");

	arr_each(fd, fds)
		close(*fd);
	arrfree(fds);
}

static int run_in_child(void *argument)
{
	struct errand *errand = argument;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	close_every_file();
	errand->ops->run(errand->data);
	return 0;
}

/*
 * Some waits cannot be killed, and a thread in one would keep snag from exiting. So the work is
 * done by a child that shares the memory. It borrows this thread's stack and thread-local
 * storage, which is safe since CLONE_VFORK suspends the thread, killably, until the child ends.
 */
static void *run(void *argument)
{
	char stack[STACK_BYTES] __attribute__((aligned(16)));
	struct errand *errand = argument;
	int child = clone(run_in_child, stack + sizeof(stack), CLONE_VM | CLONE_VFORK, errand);

	if (child < 0)
		errand->ops->run(errand->data);
	else
		waitpid(child, NULL, __WALL);
	return NULL;
}

static bool start_thread(struct errand *errand)
{
	pthread_attr_t attributes;
	bool started;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, 2 * STACK_BYTES);
	started = !pthread_create(&errand->thread, &attributes, run, errand);
	pthread_attr_destroy(&attributes);
	return started;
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
	if (may_start(pid) && start_thread(errand))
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

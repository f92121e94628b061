// SPDX-License-Identifier: GPL-2.0-or-later
/* A futex, a file lock or a SysV semaphore. */
#include <math.h>

#include "cause.h"
#include "idleness.h"

/* A holder passes on at least this share more delay than it took itself. */
#define SURPLUS_SHARE 0.25
/* Less of the whole stall than this is the noise of a convoy. */
#define LEAST_SURPLUS 0.01
/* Real contention eats into idle time; this much of it, and of one thread, must remain. */
#define MOSTLY_IDLE 0.9

static bool lock_claims(const struct comparison *periods, const struct series_key *key,
			uint32_t *resource)
{
	return key->kind == SNAG_KIND_FUTEX || key->kind == SNAG_KIND_FILELOCK ||
	       key->kind == SNAG_KIND_SEMAPHORE;
}

static char *lock_describe(const struct comparison *periods, const struct stall *stall)
{
	const struct model *model = periods->model;
	const char *label = stall->resource ? model->resources[stall->resource].label : "a futex";

	if (key_of(model, stall->series[0])->kind == SNAG_KIND_FILELOCK)
		return format("the lock on %s", label);
	return xstrdup(label);
}

static double own_delay(const struct comparison *periods, const struct thread *thread,
			uint32_t lock)
{
	double delay = 0;

	arr_each(id, thread->series) {
		const struct series_key *key = key_of(periods->model, *id);

		if (key->type == SERIES_WAIT && key->resource == lock &&
		    lock_claims(periods, key, &lock))
			delay += added_amount(periods, *id);
	}
	return fmax(delay, 0);
}

/*
 * In a convoy most wake-ups come from other victims, who only pass on the delay
 * that they took. So a thread's own wait is set against the waits that it ended,
 * and the holder is who has some left. If no one has, all hold it too long.
 */
static void lock_weigh_holders(const struct comparison *periods, const struct stall *stall,
			       double *weights)
{
	const struct model *model = periods->model;
	size_t count = arrlenu(model->threads);
	AUTO_FREE double *surplus = xcalloc(count, sizeof(*surplus));
	bool found = false;

	weigh_wakers(periods, stall, weights);
	for (size_t i = 1; i < count; i++) {
		double left;

		if (weights[i] <= 0 || !model->threads[i].tid)
			continue;
		left = weights[i] - own_delay(periods, &model->threads[i], stall->resource);
		if (left >= SURPLUS_SHARE * weights[i] && left >= LEAST_SURPLUS * stall->added) {
			surplus[i] = left;
			found = true;
		}
	}
	for (size_t i = 0; found && i < count; i++)
		weights[i] = surplus[i];
}

/* Idle workers that take turns in accept() queue on a lock, whose one holder is idle too. */
static bool guards_accept(const struct comparison *periods, const struct stall *stall)
{
	const struct model *model = periods->model;
	AUTO_FREE bool *seen = xcalloc(arrlenu(model->threads), sizeof(*seen));
	double before = 0, during = 0;
	int waiters = 0;

	arr_each(wait, stall->series) {
		uint32_t thread = key_of(model, *wait)->thread;

		if (seen[thread])
			continue;
		seen[thread] = true;
		waiters++;
		arr_each(id, model->threads[thread].series) {
			if (wait_purpose(model, key_of(model, *id)) != PURPOSE_REQUEST)
				continue;
			before += periods->before[*id].amount;
			during += periods->during[*id].amount;
		}
	}
	return waiters > 1 && during >= MOSTLY_IDLE * fmax(before, 0.5) &&
	       during * MOSTLY_IDLE <= 1;
}

static void lock_conclude(const struct comparison *periods, const struct stall *stall,
			  struct finding *finding)
{
	AUTO_FREE char *holders = describe_culprits(finding->culprits);
	AUTO_FREE char *first = NULL;

	finding->cause = "lock";
	finding->title = "lock contention";
	finding->summary =
		format("%s waited for %s", arrlast(finding->path).who, finding->resource);
	if (!finding->culprits) {
		finding->advice =
			xstrdup("its holder was not seen: take stack traces of the process");
		return;
	}
	first = thread_label(finding->culprits[0].thread, false);
	append(&finding->summary, ", which %s held", first);
	arrput(finding->evidence, format("it was held by: %s", holders));
	finding->advice =
		format("see what %s does while it holds the lock, and shorten that", first);
}

const struct cause lock_cause = {
	.claims = lock_claims,
	.describe = lock_describe,
	.weigh_holders = lock_weigh_holders,
	.conclude = lock_conclude,
	.excuses = guards_accept,
	.exclusive = true,
};

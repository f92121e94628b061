// SPDX-License-Identifier: GPL-2.0-or-later
#include "roles.h"

#include "idleness.h"

/* Of a CPU. A thread that is this busy is at work, however seldom it sleeps. */
#define BUSY_SHARE 0.02

struct activity {
	double busy; /* running or stalled */
	double wakeups; /* by anything but a timer */
	double sleeps;
	bool serves;
};

static struct activity activity_of(const struct model *model, const struct rate *rates,
				   const struct thread *thread)
{
	struct activity activity = { 0 };

	arr_each(id, thread->series) {
		const struct series *series = &model->series[*id];

		if (series->key.type == SERIES_RUN || series->is_stall)
			activity.busy += rates[*id].amount;
		if (series->key.type != SERIES_WAIT)
			continue;
		activity.sleeps += rates[*id].count;
		if (series->key.how != SNAG_HOW_TIMER)
			activity.wakeups += rates[*id].count;
		activity.serves |= wait_purpose(model, &series->key) == PURPOSE_REQUEST;
	}
	return activity;
}

static bool is_target(const struct thread *thread)
{
	return thread->role == SNAG_ROLE_TARGET && !thread->kernel;
}

/* False if they are too quiet to be the point of the target, like a batch job's status port. */
static bool mark_entry_threads(struct model *model, const struct rate *rates)
{
	struct activity all = { 0 };

	arr_each(thread, model->threads) {
		struct activity activity = activity_of(model, rates, thread);

		if (!is_target(thread) || !activity.serves)
			continue;
		thread->on_path = true;
		all.busy += activity.busy;
		all.wakeups += activity.wakeups;
	}
	return all.busy >= BUSY_SHARE || all.wakeups >= ACTIVE_PER_S;
}

static void mark_busy_threads(struct model *model, const struct rate *rates)
{
	arr_each(thread, model->threads) {
		struct activity activity = activity_of(model, rates, thread);

		if (is_target(thread) &&
		    (activity.busy >= BUSY_SHARE || activity.sleeps >= ACTIVE_PER_S))
			thread->on_path = true;
	}
}

static bool has_exited(const struct model *model, const struct thread *thread)
{
	return is_target(thread) && thread->end_tick && thread->end_tick < arrlenu(model->ticks);
}

/* A thread or process per request seldom waits for its request, which is there already. */
static void mark_handlers(struct model *model)
{
	double exits = 0;

	arr_each(thread, model->threads)
		exits += has_exited(model, thread);
	if (exits < ACTIVE_PER_S * length_s(model, 0, arrlenu(model->ticks)))
		return;
	arr_each(thread, model->threads)
		thread->on_path |= has_exited(model, thread) ||
				   (is_target(thread) && thread->first_tick);
}

/* A reply to a client is not a hand-off, though the client may be a target too. */
static bool is_handoff(const struct model *model, const struct series_key *key)
{
	const struct resource *resource = &model->resources[key->resource];

	return key->type == SERIES_WAIT && model->threads[key->peer].on_path &&
	       is_target(&model->threads[key->thread]) && !model->threads[key->thread].on_path &&
	       wait_purpose(model, key) != PURPOSE_STALL && resource->side != SNAG_SIDE_CLIENT &&
	       key->how != SNAG_HOW_EXIT && key->how != SNAG_HOW_SIGNAL;
}

/* Judged by the queue, since in a large pool each worker's turn comes seldom. */
static bool mark_downstream(struct model *model, const struct rate *rates)
{
	AUTO_FREE double *handoffs = xcalloc(arrlenu(model->resources), sizeof(*handoffs));
	AUTO_ARRAY uint32_t *edges = NULL;
	bool grew = false;

	for (uint32_t id = 0; id < hmlenu(model->series); id++) {
		if (is_handoff(model, key_of(model, id))) {
			handoffs[key_of(model, id)->resource] += rates[id].count;
			arrput(edges, id);
		}
	}
	arr_each(id, edges) {
		if (handoffs[key_of(model, *id)->resource] >= ACTIVE_PER_S)
			grew = model->threads[key_of(model, *id)->thread].on_path = true;
	}
	return grew;
}

void assign_roles(struct model *model)
{
	AUTO_FREE struct rate *rates = rates_over(model, NULL);

	mark_stalls(model, rates);
	/* Without wakers, a pool cannot be told from the background, so all who work count. */
	if (!mark_entry_threads(model, rates) || model->sampled)
		mark_busy_threads(model, rates);
	mark_handlers(model);
	while (mark_downstream(model, rates))
		;
}

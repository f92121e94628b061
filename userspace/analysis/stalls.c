// SPDX-License-Identifier: GPL-2.0-or-later
/* Grouping stalled series by their cause, and what the causes share. */
#include "cause.h"

/* Work can drop while a wait stays as it was. That wait is not why. */
#define MATERIAL_GROWTH 1.3
/* Of one thread's time. */
#define NOTABLE_ACTIVITY 0.02

/* The first to claim a series gets it. */
static const struct cause *const causes[] = { &cpu_cause,     &lock_cause, &disk_cause,
					      &service_cause, &pipe_cause, &unknown_cause };

struct group_key {
	uint32_t cause, resource;
	uint32_t kind; /* of waits that have no resource */
};

struct group {
	struct group_key key;
	struct stall stall;
};

static void add_series(const struct comparison *periods, struct group **groups, uint32_t id)
{
	const struct series_key *series = key_of(periods->model, id);
	struct group_key key = { .resource = series->resource };
	struct stall *stall;

	while (!causes[key.cause]->claims(periods, series, &key.resource))
		key.cause++;
	key.kind = key.resource ? 0 : series->kind;
	stall = &hm_entry(*groups, key)->stall;
	stall->cause = causes[key.cause];
	stall->resource = key.resource;
	arrput(stall->series, id);
	rate_add(&stall->before, &periods->before[id]);
	rate_add(&stall->during, &periods->during[id]);
	stall->added += added_amount(periods, id);
}

/* In a closed loop the total can hardly rise, but then each wait gets longer. */
static bool has_grown(const struct stall *stall)
{
	const struct rate *before = &stall->before, *during = &stall->during;

	return stall->added > 0 &&
	       (during->amount >= MATERIAL_GROWTH * before->amount ||
		during->amount * before->count > MATERIAL_GROWTH * before->amount * during->count);
}

static int by_added(const void *a, const void *b)
{
	double left = ((const struct stall *)a)->added, right = ((const struct stall *)b)->added;

	return (left < right) - (left > right);
}

struct stall *gather_stalls(const struct comparison *periods, const bool *threads)
{
	const struct model *model = periods->model;
	struct group *groups = NULL;
	struct stall *stalls = NULL;

	for (uint32_t id = 0; id < hmlenu(model->series); id++) {
		if (model->series[id].is_stall && threads[key_of(model, id)->thread])
			add_series(periods, &groups, id);
	}
	hm_each(group, groups) {
		const struct cause *cause = group->stall.cause;

		if (has_grown(&group->stall) &&
		    !(cause->excuses && cause->excuses(periods, &group->stall)))
			arrput(stalls, group->stall);
		else
			arrfree(group->stall.series);
	}
	hmfree(groups);
	arr_sort(stalls, by_added);
	return stalls;
}

void stalls_free(struct stall *stalls)
{
	arr_each(stall, stalls)
		arrfree(stall->series);
	arrfree(stalls);
}

void weigh_wakers(const struct comparison *periods, const struct stall *stall, double *weights)
{
	arr_each(id, stall->series)
		weights[key_of(periods->model, *id)->peer] += added_amount(periods, *id);
}

static const char *activity_of(const struct series_key *key)
{
	if (key->type == SERIES_RUN)
		return "ran";
	if (key->type != SERIES_WAIT)
		return NULL;
	if (key->kind == SNAG_KIND_STOPPED)
		return "was stopped";
	return key->kind == SNAG_KIND_TIMER ? "slept on a timer" : NULL;
}

char *describe_activity(const struct comparison *periods, const struct thread *thread)
{
	AUTO_FREE char *label = thread_label(thread, false);
	struct activity {
		const char *key;
		double before, during;
	} *activities = NULL, most = { 0 };

	arr_each(id, thread->series) {
		const char *what = activity_of(key_of(periods->model, *id));
		struct activity *activity = what ? hm_entry(activities, what) : NULL;

		if (activity) {
			activity->before += periods->before[*id].amount;
			activity->during += periods->during[*id].amount;
		}
	}
	hm_each(activity, activities) {
		if (activity->during - activity->before > most.during - most.before)
			most = *activity;
	}
	hmfree(activities);
	if (most.during - most.before < NOTABLE_ACTIVITY)
		return NULL;
	return format("%s %s for %.0f ms/s, up from %.0f ms/s", label, most.key, 1e3 * most.during,
		      1e3 * most.before);
}

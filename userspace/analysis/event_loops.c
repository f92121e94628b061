// SPDX-License-Identifier: GPL-2.0-or-later
#include "event_loops.h"

#include <math.h>

#include "model/services.h"

/* Of a pool's threads, in some tick. */
#define SATURATED_SHARE 0.8
/* Of the busiest pool's turns. One with fewer, such as a compiler's, is not what requests wait for. */
#define MAIN_SHARE 0.2

/* Of one client's socket. */
struct calls {
	double exchanged, responses, slept;
};

/* A thread that sleeps on the socket has that wait already, and some streams never answer. */
static void mark_exchanges(struct model *model, const struct rate *rates)
{
	AUTO_FREE struct calls *calls = per_resource(model, struct calls);

	for_each_series(id, model) {
		const struct series_key *key = key_of(model, id);

		if (key->type == SERIES_EXCHANGE) {
			calls[key->resource].exchanged += rates[id].amount;
			calls[key->resource].responses += rates[id].count;
		} else if (model->series[id].is_stall &&
			   model->threads[key->thread].role == SNAG_ROLE_TARGET) {
			calls[key->resource].slept += rates[id].amount;
			arr_each(upstream, model->resources[key->resource].upstreams)
				calls[*upstream].slept += rates[id].amount;
		}
	}
	hm_each(series, model->series) {
		const struct calls *all = &calls[series->key.resource];

		if (series->key.type == SERIES_EXCHANGE)
			series->is_stall = model->resources[series->key.resource].side ==
						   SNAG_SIDE_CLIENT &&
					   all->responses && all->slept < all->exchanged / 2;
	}
}

/* A sleep that a local upstream ended was a wait for that upstream. */
static uint32_t upstream_that_woke(const struct model *model, const struct series_key *key)
{
	if (key->type != SERIES_WAIT || key->how != SNAG_HOW_SOCKET || !key->peer)
		return 0;
	arr_each(upstream, model->resources[key->resource].upstreams) {
		if (process_answers(model, process_of(model, key->peer),
				    process_of(model, key->thread), *upstream))
			return *upstream;
	}
	return 0;
}

static bool has_exchanges(const struct model *model, uint32_t thread)
{
	return host_of(model, thread)->has_exchanges &&
	       model->threads[thread].role == SNAG_ROLE_TARGET;
}

void mark_upstream_waits(struct model *model, const struct rate *rates)
{
	mark_exchanges(model, rates);
	hm_each(series, model->series) {
		series->upstream = upstream_that_woke(model, &series->key);
		model->resources[series->upstream].wakes_loops = true;
		series->is_stall |= series->upstream && !has_exchanges(model, series->key.thread);
	}
}

uint32_t unseen_upstream(const struct model *model, uint32_t thread)
{
	if (has_exchanges(model, thread))
		return 0;
	arr_each(id, model->threads[thread].series) {
		const struct resource *set = &model->resources[key_of(model, *id)->resource];

		arr_each(upstream, set->upstreams) {
			if (set->has_server && !model->resources[*upstream].wakes_loops)
				return *upstream;
		}
	}
	return 0;
}

struct crew_key {
	uint32_t pool, job;
};

/* The lasting threads on the path that have one name and one job. */
struct crew {
	struct crew_key key;
	int members;
	double turns;
	uint32_t *bursts;
};

static bool was_ever_saturated(const struct model *model, const struct crew *crew)
{
	AUTO_FREE bool *flags = flag_series(model, crew->bursts);
	AUTO_FREE struct rate *by_tick = rates_by_tick(model, flags);

	for (size_t i = 0; i < arrlenu(model->ticks); i++) {
		if (by_tick[i].amount >= SATURATED_SHARE * crew->members)
			return true;
	}
	return false;
}

static struct crew *gather_crews(const struct model *model, const struct rate *rates)
{
	struct crew *crews = NULL;

	arr_each(thread, model->threads) {
		struct crew_key key = { thread->pool, thread->job };
		struct crew *crew;

		if (!thread->on_path ||
		    2 * (thread->life.end - thread->life.first) < arrlen(model->ticks))
			continue;
		crew = hm_entry(crews, key);
		crew->members++;
		arr_each(id, thread->series) {
			if (key_of(model, *id)->type == SERIES_BURST)
				arrput(crew->bursts, *id);
			else if (key_of(model, *id)->type == SERIES_WAIT &&
				 !model->series[*id].is_stall &&
				 key_of(model, *id)->how != SNAG_HOW_TIMER)
				crew->turns += rates[*id].count;
		}
	}
	return crews;
}

void mark_bursts(struct model *model, const struct rate *rates)
{
	struct crew *crews = gather_crews(model, rates);
	double most = 0;

	hm_each(crew, crews)
		most = fmax(most, crew->turns);
	hm_each(crew, crews) {
		bool keeps_others_waiting = crew->key.job == JOB_MULTIPLEX ||
					    (crew->bursts && crew->turns >= MAIN_SHARE * most &&
					     was_ever_saturated(model, crew));

		arr_each(id, crew->bursts)
			model->series[*id].is_stall = keeps_others_waiting;
		arrfree(crew->bursts);
	}
	hmfree(crews);
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* The figures of each interval. */
#include <sys/param.h>

#include "rows.h"

enum { FIRST, LAST, TYPE, THREAD, RESOURCE, PEER, STATE, KIND, OP, HOW, AMOUNT, COUNT, TAILS };

static bool read_key(const struct loader *loader, sqlite3_stmt *row, struct series_key *key)
{
	const struct file_resource *resource = resource_in(loader, row, RESOURCE);

	*key = (struct series_key){ .resource = resource ? resource->index : 0,
				    .type = number(row, TYPE),
				    .state = number(row, STATE),
				    .kind = number(row, KIND),
				    .op = number(row, OP),
				    .how = number(row, HOW) };
	return resource && key->type < NR_SERIES_TYPES && key->kind < SNAG_NR_KINDS &&
	       thread_in(loader, row, THREAD, &key->thread) &&
	       thread_in(loader, row, PEER, &key->peer);
}

/* A wait that never ended has no waker, but /proc may have told who holds its resource. */
static uint32_t look_up(struct loader *loader, struct series_key key)
{
	struct holding_key own = { key.thread, key.resource, key.op };
	struct holding_key any = { 0, key.resource, key.op };
	struct holding_key client = { key.thread, key.resource, KEEPS_CLIENT };
	uint32_t id;

	if (key.type != SERIES_WAIT || !loader->holders)
		return model_series(loader->model, &key);
	if (!key.peer && key.how == SNAG_HOW_UNKNOWN)
		key.peer = hmget(loader->holders, own) ?: hmget(loader->holders, any);
	id = model_series(loader->model, &key);
	loader->model->series[id].keeps_client |= hmgeti(loader->holders, client) >= 0;
	return id;
}

static uint32_t series_for(struct loader *loader, const struct series_key *key)
{
	uint32_t hash = key->type + NR_SERIES_TYPES * (key->kind + SNAG_NR_KINDS * key->how);
	const uint32_t parts[] = { key->thread, key->resource, key->peer };
	struct recent_series *recent;

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		hash = (hash * 0x9e3779b1 + parts[i]) * 0x85ebca6b;
	recent = &loader->recent[hash / (UINT32_MAX / RECENT_SERIES + 1)];
	if (!recent->number || memcmp(&recent->key, key, sizeof(*key)) != 0)
		*recent = (struct recent_series){ *key, look_up(loader, *key) + 1 };
	return recent->number - 1;
}

static void widen(struct tick_range *range, struct tick_range more)
{
	range->first = range->end ? MIN(range->first, more.first) : more.first;
	range->end = MAX(range->end, more.end);
}

static void note_service(struct model *model, const struct series_key *key,
			 const struct file_resource *resource, struct tick_range ticks)
{
	struct thread *thread = &model->threads[key->thread];
	uint32_t **services = &model->processes[thread->process].services;
	struct client client = { resource->client, ticks };

	if (model->resources[key->resource].side == SNAG_SIDE_SERVER)
		set_add(services, key->resource);
	arr_each(service, resource->services)
		set_add(services, *service);
	if (thread->clients && arrlast(thread->clients).address == client.address)
		widen(&arrlast(thread->clients).ticks, ticks);
	else if (client.address)
		arrput(thread->clients, client);
}

static bool read_ticks(const struct loader *loader, int64_t first, int64_t last,
		       struct tick_range *ticks)
{
	if (first < 1 || last < first || last > arrlen(loader->model->ticks) - loader->first_tick)
		return false;
	*ticks = (struct tick_range){ loader->first_tick + first - 1, loader->first_tick + last };
	return true;
}

static void add_sample(struct loader *loader, const struct series_key *key,
		       const struct sample *sample)
{
	uint32_t id = series_for(loader, key);

	samples_add(&loader->model->series[id].samples, sample);
}

bool take_states(void *context, sqlite3_stmt *row)
{
	static const enum series_type columns[] = { SERIES_RUN, SERIES_RUNQUEUE, SERIES_SYSTEM,
						    SERIES_BURST };
	struct loader *loader = context;
	struct series_key key = { 0 };
	struct tick_range ticks;

	if (!read_ticks(loader, number(row, 0), number(row, 0), &ticks) ||
	    !thread_in(loader, row, 1, &key.thread))
		return false;
	widen(&loader->model->threads[key.thread].life, ticks);
	for (int i = 0; i < (int)ARRAY_SIZE(columns); i++) {
		struct sample sample = { .tick = ticks.first,
					 .amount = (float)seconds(row, 2 + i) };

		key.type = columns[i];
		if (sample.amount || key.type == SERIES_RUN)
			add_sample(loader, &key, &sample);
	}
	return true;
}

static struct sample read_sample(sqlite3_stmt *row, enum series_type type, uint32_t tick)
{
	bool is_sectors = type == SERIES_SECTORS || type == SERIES_DIRTY;
	struct sample sample = { .tick = tick,
				 .amount = (float)(is_sectors ? (double)number(row, AMOUNT) :
								seconds(row, AMOUNT)),
				 .count = (float)number(row, COUNT) };

	for (int i = 0; i < SNAG_TAILS && (!i || sample.tails[i - 1]); i++)
		sample.tails[i] = (float)number(row, TAILS + i);
	return sample;
}

bool take_sample(void *context, sqlite3_stmt *row)
{
	struct loader *loader = context;
	struct model *model = loader->model;
	struct tick_range ticks;
	struct series_key key;
	struct sample sample;

	if (!read_key(loader, row, &key) ||
	    !read_ticks(loader, number(row, FIRST), number(row, LAST), &ticks))
		return false;
	if (key.type <= SERIES_WAIT)
		widen(&model->threads[key.thread].life, ticks);
	if (key.type == SERIES_WAIT || key.type == SERIES_EXCHANGE)
		note_service(model, &key, resource_in(loader, row, RESOURCE), ticks);
	if (sqlite3_column_type(row, AMOUNT) == SQLITE_NULL) {
		struct spell spell = { series_for(loader, &key), ticks };

		arrput(model->spells, spell);
		return true;
	}
	sample = read_sample(row, key.type, ticks.first);
	add_sample(loader, &key, &sample);
	if (key.type == SERIES_CPU) {
		key = (struct series_key){ .thread = key.thread, .type = SERIES_RUNQUEUE };
		sample.amount = 0;
		add_sample(loader, &key, &sample);
	}
	return true;
}

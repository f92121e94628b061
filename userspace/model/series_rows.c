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
static uint32_t series_for(struct loader *loader, struct series_key key)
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

static void add_sample(struct model *model, sqlite3_stmt *row, struct sample sample)
{
	struct tail tail = { .series = sample.series, .tick = sample.tick };

	sample.count = (float)number(row, COUNT);
	arrput(model->samples, sample);
	for (int i = 0; i < SNAG_TAILS; i++)
		tail.counts[i] = (float)number(row, TAILS + i);
	if (tail.counts[0])
		arrput(model->tails, tail);
}

bool take_sample(void *context, sqlite3_stmt *row)
{
	struct loader *loader = context;
	struct model *model = loader->model;
	int64_t first = number(row, FIRST), last = number(row, LAST);
	struct series_key key;
	struct spell spell;
	double amount;

	if (!read_key(loader, row, &key) || first < 1 || last < first ||
	    last > arrlen(model->ticks) - loader->first_tick)
		return false;
	spell = (struct spell){ series_for(loader, key),
				{ loader->first_tick + first - 1, loader->first_tick + last } };
	if (key.type <= SERIES_WAIT)
		widen(&model->threads[key.thread].life, spell.ticks);
	if (key.type == SERIES_WAIT || key.type == SERIES_EXCHANGE)
		note_service(model, &key, resource_in(loader, row, RESOURCE), spell.ticks);
	if (sqlite3_column_type(row, AMOUNT) == SQLITE_NULL) {
		arrput(model->spells, spell);
		return true;
	}
	amount = key.type == SERIES_SECTORS || key.type == SERIES_DIRTY ?
			 (double)number(row, AMOUNT) :
			 seconds(row, AMOUNT);
	add_sample(model, row,
		   (struct sample){ spell.series, spell.ticks.first, (float)amount, 0 });
	if (key.type == SERIES_CPU) {
		key = (struct series_key){ .thread = key.thread, .type = SERIES_RUNQUEUE };
		add_sample(model, row,
			   (struct sample){ model_series(model, &key), spell.ticks.first, 0, 0 });
	}
	return true;
}

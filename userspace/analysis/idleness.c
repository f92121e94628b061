// SPDX-License-Identifier: GPL-2.0-or-later
#include "idleness.h"

/* A queue of work is waited on from the start: for this share of a thread's first ticks. */
#define EARLY_TICKS 2
#define EARLY_SHARE 0.1
/* With this share of its time in clear idleness, a thread has no need of another queue. */
#define IDLE_SHARE 0.01
/* Fewer waits than this are a join or a barrier, not contention. */
#define REPEATED 3

static const enum purpose purpose_of_kind[SNAG_NR_KINDS] = {
	[SNAG_KIND_OTHER] = PURPOSE_PAUSE,   [SNAG_KIND_TIMER] = PURPOSE_PAUSE,
	[SNAG_KIND_CHILD] = PURPOSE_PAUSE,   [SNAG_KIND_SIGNAL] = PURPOSE_PAUSE,
	[SNAG_KIND_DEVICE] = PURPOSE_PAUSE,  [SNAG_KIND_IDLE] = PURPOSE_PAUSE,
	[SNAG_KIND_STOPPED] = PURPOSE_PAUSE, [SNAG_KIND_FILELOCK] = PURPOSE_STALL,
	[SNAG_KIND_FAULT] = PURPOSE_STALL,   [SNAG_KIND_DISK] = PURPOSE_STALL,
	[SNAG_KIND_RECLAIM] = PURPOSE_STALL, [SNAG_KIND_KERNEL] = PURPOSE_STALL,
};

static enum purpose multiplexed_purpose(const struct resource *set, const struct series_key *wait)
{
	if (set->has_server)
		return PURPOSE_REQUEST;
	if (wait->how != SNAG_HOW_SOCKET)
		return PURPOSE_PAUSE;
	return set->upstream ? PURPOSE_STALL : PURPOSE_REQUEST;
}

enum purpose wait_purpose(const struct model *model, const struct series_key *wait)
{
	const struct resource *resource = &model->resources[wait->resource];

	if (resource->side == SNAG_SIDE_SERVER)
		return wait->op == SNAG_OP_WRITE ? PURPOSE_STALL : PURPOSE_REQUEST;
	if (resource->side == SNAG_SIDE_CLIENT)
		return PURPOSE_STALL;
	if (purpose_of_kind[wait->kind] != PURPOSE_UNCLEAR)
		return purpose_of_kind[wait->kind];
	if (wait->kind == SNAG_KIND_EPOLL || (wait->kind == SNAG_KIND_POLL && !wait->resource))
		return multiplexed_purpose(resource, wait);
	if (wait->kind == SNAG_KIND_AIO || wait->kind == SNAG_KIND_IO_URING)
		return wait->how == SNAG_HOW_SOCKET ? PURPOSE_REQUEST : PURPOSE_PAUSE;
	if (wait->state != SNAG_STATE_SLEEP || wait->op == SNAG_OP_WRITE ||
	    (wait->kind == SNAG_KIND_FUTEX && wait->op == SNAG_OP_LOCK))
		return PURPOSE_STALL;
	return wait->how == SNAG_HOW_TIMER ? PURPOSE_PAUSE : PURPOSE_UNCLEAR;
}

struct habits {
	double idle; /* in waits that clearly are */
	bool serves;
	bool submits_io;
};

struct use_key {
	uint32_t thread, resource;
};

/* One thread's unclear waits on one resource. */
struct use {
	struct use_key key;
	double early_s;
	double waits;
	double time, time_fed; /* the part of it that a serving thread ended */
};

/* Of one resource: its unclear waits, and the part that its own waiters ended. */
struct traffic {
	double waits, mutual_waits;
};

struct evidence {
	const struct model *model;
	struct habits *habits;
	struct traffic *traffic;
	struct use *uses;
};

static bool is_unclear(const struct model *model, const struct series_key *key)
{
	return key->type == SERIES_WAIT && wait_purpose(model, key) == PURPOSE_UNCLEAR;
}

static struct use *use_of(struct evidence *evidence, uint32_t thread, uint32_t resource)
{
	struct use_key key = { thread, resource };

	return hmgetp_null(evidence->uses, key);
}

static void gather_habits(struct evidence *evidence, const struct rate *rates)
{
	const struct model *model = evidence->model;

	for (uint32_t id = 0; id < hmlenu(model->series); id++) {
		const struct series_key *key = key_of(model, id);
		struct habits *habits = &evidence->habits[key->thread];
		struct use_key use = { key->thread, key->resource };
		enum purpose purpose = wait_purpose(model, key);

		habits->submits_io |= key->type == SERIES_SECTORS;
		if (key->type != SERIES_WAIT || purpose == PURPOSE_STALL)
			continue;
		habits->serves |= purpose == PURPOSE_REQUEST;
		if (purpose == PURPOSE_UNCLEAR)
			hm_entry(evidence->uses, use);
		else if (key->kind != SNAG_KIND_FUTEX)
			habits->idle += rates[id].amount;
	}
}

static void gather_wakers(struct evidence *evidence, const struct rate *rates)
{
	const struct model *model = evidence->model;

	for (uint32_t id = 0; id < hmlenu(model->series); id++) {
		const struct series_key *key = key_of(model, id);
		const struct thread *waker = &model->threads[key->peer];
		struct traffic *traffic = &evidence->traffic[key->resource];
		struct use *use;

		if (!is_unclear(model, key))
			continue;
		traffic->waits += rates[id].count;
		/* Wakers get lumped together only when there are many, as in a convoy. */
		if (key->peer && (!waker->tid || use_of(evidence, key->peer, key->resource)))
			traffic->mutual_waits += rates[id].count;
		use = use_of(evidence, key->thread, key->resource);
		use->time += rates[id].amount;
		use->time_fed += evidence->habits[key->peer].serves ? rates[id].amount : 0;
	}
}

static void note_ticks(struct evidence *evidence, uint32_t series, uint32_t tick, double amount_s,
		       double count)
{
	const struct series_key *key = key_of(evidence->model, series);
	struct use *use = key->type == SERIES_WAIT ? use_of(evidence, key->thread, key->resource) :
						     NULL;

	if (!use || (key->kind == SNAG_KIND_FUTEX && key->op == SNAG_OP_LOCK))
		return;
	use->waits += count;
	if (tick < evidence->model->threads[key->thread].first_tick + EARLY_TICKS)
		use->early_s += amount_s;
}

static void gather_beginnings(struct evidence *evidence)
{
	const struct model *model = evidence->model;

	arr_each(sample, model->samples)
		note_ticks(evidence, sample->series, sample->tick, sample->amount, sample->count);
	arr_each(spell, model->spells)
		note_ticks(evidence, spell->series, spell->first_tick,
			   model->ticks[spell->first_tick].span_s, 0);
}

static bool unclear_wait_stalls(struct evidence *evidence, const struct series_key *key)
{
	const struct model *model = evidence->model;
	const struct use *use = use_of(evidence, key->thread, key->resource);
	const struct traffic *traffic = &evidence->traffic[key->resource];
	double first_span_s = model->ticks[model->threads[key->thread].first_tick].span_s;
	bool idles_elsewhere = evidence->habits[key->thread].idle >= IDLE_SHARE;

	if (use->waits < REPEATED)
		return false;
	/* Those who wait on a lock also release it. */
	if (idles_elsewhere && traffic->mutual_waits > traffic->waits / 2)
		return true;
	if (use->early_s >= EARLY_SHARE * EARLY_TICKS * first_span_s)
		return false;
	return idles_elsewhere || use->time_fed < use->time / 2;
}

static bool stalls(struct evidence *evidence, const struct series_key *key)
{
	if (key->type != SERIES_WAIT)
		return key->type == SERIES_RUNQUEUE;
	/* A thread that only reaps the completions of others' I/O is idle meanwhile. */
	if (key->kind == SNAG_KIND_AIO || key->kind == SNAG_KIND_IO_URING)
		return key->how == SNAG_HOW_DEVICE && evidence->habits[key->thread].submits_io;
	if (is_unclear(evidence->model, key))
		return unclear_wait_stalls(evidence, key);
	return wait_purpose(evidence->model, key) == PURPOSE_STALL;
}

void mark_stalls(struct model *model, const struct rate *rates)
{
	AUTO_FREE struct habits *habits = xcalloc(arrlenu(model->threads), sizeof(*habits));
	AUTO_FREE struct traffic *traffic = xcalloc(arrlenu(model->resources), sizeof(*traffic));
	struct evidence evidence = { model, habits, traffic, NULL };

	gather_habits(&evidence, rates);
	gather_wakers(&evidence, rates);
	gather_beginnings(&evidence);
	hm_each(series, model->series)
		series->is_stall = stalls(&evidence, &series->key);
	hmfree(evidence.uses);
}

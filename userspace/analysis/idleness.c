// SPDX-License-Identifier: GPL-2.0-or-later
#include "idleness.h"

/* A queue of work is waited on from the start: for this share of a thread's first ticks. */
#define EARLY_TICKS 2
#define EARLY_SHARE 0.1
/* With this share of its time in clear idleness, a thread has no need of another queue. */
#define IDLE_SHARE 0.01
/* Fewer waits than this are a join or a barrier, not contention. */
#define REPEATED 2.5

static const enum purpose purpose_of_kind[SNAG_NR_KINDS] = {
	[SNAG_KIND_OTHER] = PURPOSE_PAUSE,   [SNAG_KIND_TIMER] = PURPOSE_PAUSE,
	[SNAG_KIND_CHILD] = PURPOSE_PAUSE,   [SNAG_KIND_SIGNAL] = PURPOSE_PAUSE,
	[SNAG_KIND_DEVICE] = PURPOSE_PAUSE,  [SNAG_KIND_IDLE] = PURPOSE_PAUSE,
	[SNAG_KIND_STOPPED] = PURPOSE_STALL, [SNAG_KIND_FILELOCK] = PURPOSE_STALL,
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
	double child_waits;
	bool serves;
	bool queues; /* it has unclear waits */
	bool submits_io;
};

struct use_key {
	uint32_t thread, object;
};

/* One thread's unclear waits on one object. */
struct use {
	struct use_key key;
	double early_s;
	double time, time_fed; /* the part ended by a thread that serves, and never waits there */
};

/* Of one object: its unclear waits, and the part that its own waiters ended. */
struct traffic {
	double waits, mutual_waits;
};

struct evidence {
	const struct model *model;
	double length_s;
	struct habits *habits;
	struct traffic *traffic;
	struct use *uses;
};

static bool is_unclear(const struct model *model, const struct series_key *key)
{
	return key->type == SERIES_WAIT && wait_purpose(model, key) == PURPOSE_UNCLEAR;
}

static uint32_t object_of(const struct evidence *evidence, const struct series_key *key)
{
	return evidence->model->resources[key->resource].object;
}

static struct use *use_of(struct evidence *evidence, uint32_t thread, const struct series_key *key)
{
	struct use_key wanted = { thread, object_of(evidence, key) };

	return hmgetp_null(evidence->uses, wanted);
}

static void gather_habits(struct evidence *evidence, const struct rate *rates)
{
	const struct model *model = evidence->model;

	for (uint32_t id = 0; id < hmlenu(model->series); id++) {
		const struct series_key *key = key_of(model, id);
		struct habits *habits = &evidence->habits[key->thread];
		struct use_key use = { key->thread, object_of(evidence, key) };
		enum purpose purpose = wait_purpose(model, key);

		habits->submits_io |= key->type == SERIES_SECTORS;
		if (key->type != SERIES_WAIT || purpose == PURPOSE_STALL)
			continue;
		habits->serves |= purpose == PURPOSE_REQUEST;
		habits->queues |= purpose == PURPOSE_UNCLEAR;
		habits->child_waits += key->kind == SNAG_KIND_CHILD ? rates[id].count : 0;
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
		struct traffic *traffic = &evidence->traffic[object_of(evidence, key)];
		struct use *use;
		bool mutual;

		if (!is_unclear(model, key))
			continue;
		/* Wakers get lumped together only when there are many, as in a convoy. */
		mutual = key->peer &&
			 (!model->threads[key->peer].tid || use_of(evidence, key->peer, key));
		traffic->waits += rates[id].count;
		traffic->mutual_waits += mutual ? rates[id].count : 0;
		use = use_of(evidence, key->thread, key);
		use->time += rates[id].amount;
		use->time_fed += !mutual && evidence->habits[key->peer].serves ? rates[id].amount :
										 0;
	}
}

/* All of a brief thread's life is early, so it tells nothing. */
static void note_if_early(struct evidence *evidence, uint32_t series, uint32_t tick,
			  double amount_s)
{
	const struct series_key *key = key_of(evidence->model, series);
	const struct thread *thread = &evidence->model->threads[key->thread];

	if (tick < thread->first_tick + EARLY_TICKS &&
	    thread->end_tick > thread->first_tick + 2 * EARLY_TICKS &&
	    is_unclear(evidence->model, key))
		use_of(evidence, key->thread, key)->early_s += amount_s;
}

static void gather_beginnings(struct evidence *evidence)
{
	const struct model *model = evidence->model;

	arr_each(sample, model->samples)
		note_if_early(evidence, sample->series, sample->tick, sample->amount);
	arr_each(spell, model->spells)
		note_if_early(evidence, spell->series, spell->first_tick,
			      model->ticks[spell->first_tick].span_s);
}

static bool unclear_wait_stalls(struct evidence *evidence, const struct series_key *key)
{
	const struct model *model = evidence->model;
	const struct use *use = use_of(evidence, key->thread, key);
	const struct traffic *traffic = &evidence->traffic[object_of(evidence, key)];
	double first_span_s = model->ticks[model->threads[key->thread].first_tick].span_s;
	bool idles_elsewhere = evidence->habits[key->thread].idle >= IDLE_SHARE;

	if (traffic->waits * evidence->length_s < REPEATED)
		return false;
	/* Those who wait on a lock also release it. */
	if (idles_elsewhere && traffic->mutual_waits > traffic->waits / 2)
		return true;
	if (use->early_s >= EARLY_SHARE * EARLY_TICKS * first_span_s)
		return false;
	/* With no wakers to tell, any queue may be one that a serving thread feeds. */
	if (model->sampled)
		return !use->early_s;
	return use->time_fed < use->time / 2 || (idles_elsewhere && !use->early_s);
}

static bool stalls(struct evidence *evidence, const struct series_key *key)
{
	const struct habits *habits = &evidence->habits[key->thread];

	if (key->type != SERIES_WAIT)
		return key->type == SERIES_RUNQUEUE;
	/* A thread that only reaps the completions of others' I/O is idle meanwhile. */
	if (key->kind == SNAG_KIND_AIO || key->kind == SNAG_KIND_IO_URING)
		return key->how == SNAG_HOW_DEVICE && habits->submits_io;
	/* A supervisor waits for its children, but so does a worker that runs one per request. */
	if (key->kind == SNAG_KIND_CHILD)
		return habits->child_waits >= ACTIVE_PER_S && (habits->serves || habits->queues);
	if (is_unclear(evidence->model, key))
		return unclear_wait_stalls(evidence, key);
	return wait_purpose(evidence->model, key) == PURPOSE_STALL;
}

void mark_stalls(struct model *model, const struct rate *rates)
{
	AUTO_FREE struct habits *habits = xcalloc(arrlenu(model->threads), sizeof(*habits));
	AUTO_FREE struct traffic *traffic = xcalloc(arrlenu(model->resources), sizeof(*traffic));
	struct evidence evidence = { model, length_s(model, 0, arrlenu(model->ticks)), habits,
				     traffic, NULL };

	gather_habits(&evidence, rates);
	gather_wakers(&evidence, rates);
	gather_beginnings(&evidence);
	hm_each(series, model->series)
		series->is_stall = stalls(&evidence, &series->key);
	hmfree(evidence.uses);
}

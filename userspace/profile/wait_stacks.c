// SPDX-License-Identifier: GPL-2.0-or-later
#include "wait_stacks.h"

#include <string.h>
#include <sys/param.h>

#include "base/memory.h"
#include "capture/cells.h"

#define MAX_STACKS 65536

struct stack_key {
	uint64_t id, pid;
};

struct known_stack {
	struct stack_key key;
	uint64_t frames[SNAG_SITE_FRAMES];
	int file; /* in which it was last used */
};

struct waiter_key {
	uint64_t tid, born_ns;
};

struct waiter {
	struct waiter_key key;
	struct seen_cell *cells;
	struct snag_key open;
	int64_t since_ns, booked_to_ns; /* of the last long wait */
	bool is_open, has_exited;
};

static void add_job(struct wait_stacks *all, const struct waiter *waiter,
		    const struct snag_key *key, const struct gain *gain, struct stack_job **jobs)
{
	struct stack_key wanted = { key->id, key->space };
	struct known_stack *stack = hmgetp_null(all->stacks, wanted);
	struct stack_job job = { { TALLY_WAIT_STACKS, (int)key->space, (int)waiter->key.tid,
				   .kind = key->kind },
				 .gain = { gain->amount, .count = gain->count } };

	if (key->object != SNAG_OBJECT_STACK || gain->amount <= 0)
		return;
	for (int i = 0; stack && i < SNAG_SITE_FRAMES && stack->frames[i]; i++)
		arrput(job.user, stack->frames[i]);
	if (stack)
		stack->file = all->file;
	arrput(*jobs, job);
}

static struct waiter *waiter_of(struct wait_stacks *all, uint32_t tid, uint64_t born_ns)
{
	struct waiter_key key = { tid, born_ns };

	return hm_entry(all->waiters, key);
}

static void book_until(struct wait_stacks *all, struct waiter *waiter, int64_t until_ns,
		       struct stack_job **jobs)
{
	struct gain gain = { until_ns - waiter->booked_to_ns,
			     .count = waiter->booked_to_ns == waiter->since_ns };

	add_job(all, waiter, &waiter->open, &gain, jobs);
	waiter->booked_to_ns = MAX(waiter->booked_to_ns, until_ns);
}

/* A wait that began after the cut will be tallied, unless a later sweep finds it still open. */
static void take_wait(struct wait_stacks *all, const struct snag_wait_end_record *record,
		      struct stack_job **jobs)
{
	struct waiter *waiter = waiter_of(all, record->header.owner, record->born_ns);

	if ((int64_t)record->since_ns < waiter->since_ns)
		return;
	if ((int64_t)record->since_ns > waiter->since_ns) {
		waiter->since_ns = waiter->booked_to_ns = (int64_t)record->since_ns;
		waiter->open = record->key;
		waiter->is_open = true;
	}
	if (record->until_ns) {
		book_until(all, waiter, (int64_t)record->until_ns, jobs);
		waiter->is_open = false;
	}
}

/* Its next record tells that a thread is past a wait that the sensor tallied after all. */
static void take_thread(struct wait_stacks *all, const struct snag_thread_record *record)
{
	struct waiter_key key = { record->header.owner, record->born_ns };
	struct waiter *waiter = hmgetp_null(all->waiters, key);

	if (!waiter)
		return;
	waiter->is_open &= (int64_t)record->since_ns <= waiter->since_ns;
	waiter->has_exited = record->flags & SNAG_THREAD_EXITED;
}

static void take_name(struct wait_stacks *all, const struct snag_site_name_record *record)
{
	struct known_stack stack = { { record->name.key.id, record->name.key.space },
				     .file = all->file };

	memcpy(stack.frames, record->frames, sizeof(stack.frames));
	if (hmlen(all->stacks) < MAX_STACKS)
		hmputs(all->stacks, stack);
}

static void take_tally(struct wait_stacks *all, const struct snag_tally_record *record,
		       struct stack_job **jobs)
{
	struct waiter *waiter;
	struct gain gain;

	if (record->table != SNAG_TABLE_STACKS)
		return;
	waiter = waiter_of(all, record->header.owner, record->born_ns);
	if (cells_gain(&waiter->cells, record, &gain))
		add_job(all, waiter, &record->key, &gain, jobs);
}

#define IS(kind, record_type)                                                \
	(((const struct snag_header *)record)->type == SNAG_RECORD_##kind && \
	 size >= sizeof(struct record_type))

void wait_stacks_take(struct wait_stacks *all, const void *record, size_t size,
		      struct stack_job **jobs)
{
	if (IS(CUT, snag_cut_record))
		all->cut_ns = (int64_t)((const struct snag_cut_record *)record)->cut_ns;
	else if (IS(THREAD, snag_thread_record))
		take_thread(all, record);
	else if (IS(STACK_NAME, snag_site_name_record))
		take_name(all, record);
	else if (IS(STACK_WAIT, snag_wait_end_record))
		take_wait(all, record, jobs);
	else if (IS(TALLY, snag_tally_record))
		take_tally(all, record, jobs);
}

static void forget_waiter(struct wait_stacks *all, ptrdiff_t index)
{
	struct waiter waiter = all->waiters[index];

	arrfree(waiter.cells);
	(void)hmdel(all->waiters, waiter.key);
}

void wait_stacks_close_interval(struct wait_stacks *all, int file, struct stack_job **jobs)
{
	for (ptrdiff_t i = hmlen(all->waiters); i--;) {
		if (all->waiters[i].is_open)
			book_until(all, &all->waiters[i], all->cut_ns, jobs);
		if (all->waiters[i].has_exited)
			forget_waiter(all, i);
	}
	for (ptrdiff_t i = file > all->file ? hmlen(all->stacks) : 0; i--;) {
		struct stack_key key = all->stacks[i].key;

		if (all->stacks[i].file < all->file - 1)
			(void)hmdel(all->stacks, key);
	}
	all->file = file;
}

void wait_stacks_clear(struct wait_stacks *all)
{
	while (hmlen(all->waiters))
		forget_waiter(all, 0);
	hmfree(all->waiters);
	hmfree(all->stacks);
}

/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Where in its own code a target waits, by its frame pointers. Only on request.
 * These run in the switch, whose CPU owns the thread's book as it does its slot.
 */
#ifndef SNAG_SENSOR_STACKS_H
#define SNAG_SENSOR_STACKS_H

#include "functions.h"
#include "sites.h"

/* clang-format off */
#define STACK_TALLY(stacks, tid) \
	{ &(stacks)->book, (stacks)->cells, SNAG_STACK_CELLS, SNAG_TABLE_STACKS, tid, (stacks)->born_ns }
/* clang-format on */

SENSOR_FN struct snag_stack_book *stack_book_of(snag_env env, __u32 tid)
{
	return env_stack_book(env, slot_number(env, tid) - 1);
}

/* Puts the next frame's return address into the CPU's frames, or 0 once the chain has ended. */
SENSOR_UNIT int take_frame(snag_env env, __u32 depth)
{
	struct snag_cpu *cpu = this_cpu_state(env);
	__u64 words[2], place = depth;

	sensor_hide(place);
	if (!cpu || place >= SNAG_SITE_FRAMES)
		return 0;
	cpu->frames[place] = 0;
	if (!cpu->next_frame || !env_read_user(words, sizeof(words), cpu->next_frame)) {
		cpu->next_frame = 0;
		return 0;
	}
	cpu->frames[place] = words[1];
	cpu->next_frame = words[0] > cpu->next_frame && words[1] ? words[0] : 0;
	return 0;
}

SENSOR_UNIT int stack_wait_begin(snag_env env, __u32 tid)
{
	struct snag_stack_book *stacks = stack_book_of(env, tid);
	struct snag_cpu *cpu = this_cpu_state(env);
	struct snag_slot *slot = slot_of(env, tid);
	struct snag_key key;
	__u32 i;

	if (!stacks || !cpu || !slot || slot->role != SNAG_ROLE_TARGET ||
	    (slot->self.flags & PF_KTHREAD))
		return 0;
	cpu->frames[0] = user_register(SNAG_REGS_PC_OFFSET);
	cpu->next_frame = user_register(SNAG_REGS_FP_OFFSET);
	for (i = 1; i < SNAG_SITE_FRAMES; i++)
		take_frame(env, i);
	sensor_clear(&key);
	key.object = SNAG_OBJECT_STACK;
	key.space = slot->self.pid;
	sensor_for(i, SNAG_SITE_FRAMES)
		key.id = hash_step(key.id, cpu->frames[i]);
	announce_frames(env, SNAG_RECORD_STACK_NAME, cpu->frames, &key);
	key.kind = slot->wait.kind;
	book_open(&stacks->book);
	if (stacks->born_ns != slot->born_ns) {
		struct snag_tally tally = STACK_TALLY(stacks, tid);

		tally_clear(&tally);
		stacks->book.spills = 0;
		stacks->born_ns = slot->born_ns;
	}
	stacks->present = key;
	stacks->since_ns = slot->since_ns;
	book_close(&stacks->book);
	return 0;
}

SENSOR_FN bool send_stack_wait(snag_env env, const struct snag_stack_book *stacks, __u32 tid,
			       __u64 until_ns)
{
	struct snag_wait_end_record *record;

	record = record_begin(env, SNAG_RECORD_STACK_WAIT, sizeof(*record), tid);
	if (!record)
		return false;
	record->born_ns = stacks->born_ns;
	record->since_ns = stacks->since_ns;
	record->until_ns = until_ns;
	record->key = stacks->present;
	env_commit(env, record);
	return true;
}

SENSOR_UNIT int stack_wait_end(snag_env env, __u32 tid, __u64 until_ns)
{
	struct snag_stack_book *stacks = stack_book_of(env, tid);

	if (stacks && stacks->since_ns) {
		struct snag_tally tally = STACK_TALLY(stacks, tid);

		if (stacks->since_ns < sensor_load(env_shared(env)->cut_ns))
			send_stack_wait(env, stacks, tid, until_ns);
		else if (until_ns > stacks->since_ns)
			tally_add_recent(env, &tally, &stacks->present,
					 until_ns - stacks->since_ns);
		book_open(&stacks->book);
		stacks->since_ns = 0;
		book_close(&stacks->book);
	}
	return 0;
}

/* Sends all that the reader has not seen. False if the ring filled. */
SENSOR_FN bool stack_book_send(snag_env env, const struct snag_slot *slot,
			       struct snag_stack_book *stacks)
{
	struct snag_tally tally = STACK_TALLY(stacks, slot->self.tid);

	return stacks->born_ns != slot->born_ns ||
	       (tally_send(env, &tally) &&
		(!stacks->since_ns || send_stack_wait(env, stacks, slot->self.tid, 0)));
}

/* By the thread itself, before its slot is retired. */
SENSOR_UNIT int stack_book_finish(snag_env env, __u32 tid)
{
	struct snag_stack_book *stacks = stack_book_of(env, tid);
	struct snag_slot *slot = slot_of(env, tid);

	if (stacks && slot)
		stack_book_send(env, slot, stacks);
	return 0;
}

#endif

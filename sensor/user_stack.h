/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Telling one call stack of the current thread from another, as it goes to sleep. Most programs
 * have no frame pointers, so a stack is sent whole at first sight, for the reader to unwind.
 *
 * User memory is read only onto the kernel's stack: Linux 6.0 and 6.1 check any other
 * destination under a lock that the scheduler must not take.
 */
#ifndef SNAG_SENSOR_USER_STACK_H
#define SNAG_SENSOR_USER_STACK_H

#include "context.h"
#include "functions.h"

#define SNAG_PIECE_WORDS 8UL
#define SNAG_PIECE_BYTES (SNAG_PIECE_WORDS * 8)
#define SNAG_HASHED_PIECES 8
#define SNAG_LONGEST_CHAIN_BYTES (1U << 20)
/* Between two drains of the ring, of which they then fill an eighth. */
#define SNAG_STACK_NAMES_ALLOWED 64
/* The threads of a pool have their stacks at the same offset within a page. */
#define SNAG_STACK_DEPTH_MASK 0xfff

/* Puts the next frame's return address into the CPU's frames, or 0 once the chain has ended. */
SENSOR_UNIT int follow_frame_pointer(snag_env env, __u32 depth)
{
	struct snag_cpu *cpu = this_cpu_state(env);
	__u64 words[2], place = depth, frame;

	sensor_hide(place);
	if (!cpu || place >= SNAG_SITE_FRAMES)
		return 0;
	frame = cpu->next_frame;
	cpu->frames[place] = 0;
	cpu->next_frame = 0;
	/* Where the register is no frame pointer, what it points at would make every stack new. */
	if (frame - cpu->user_sp >= SNAG_LONGEST_CHAIN_BYTES ||
	    !env_read_user(words, sizeof(words), frame) ||
	    words[0] - frame - 1 >= SNAG_LONGEST_CHAIN_BYTES)
		return 0;
	cpu->frames[place] = words[1];
	cpu->next_frame = words[0];
	cpu->stack_hash = hash_step(cpu->stack_hash, words[1]);
	return 0;
}

/* Of a piece of the stack, the words that point into the program's code: return addresses. */
SENSOR_UNIT int hash_stack_piece(snag_env env, __u64 offset, __u64 code, __u64 code_end)
{
	struct snag_cpu *cpu = this_cpu_state(env);
	__u64 words[SNAG_PIECE_WORDS], hash;
	__u32 i;

	if (!cpu || !env_read_user(words, sizeof(words), cpu->user_sp + offset))
		return 0;
	hash = cpu->stack_hash;
	sensor_for(i, SNAG_PIECE_WORDS)
		hash = hash_step(hash,
				 words[i] & mask_if_negative(~words[i] & (words[i] - code_end) &
							     ~(words[i] - code)));
	cpu->stack_hash = hash;
	return 0;
}

/* A hash of the pc, the depth, and the return addresses that can be told without unwinding. */
SENSOR_FN __u64 user_stack_identify(snag_env env)
{
	struct snag_cpu *cpu = this_cpu_state(env);
	unsigned long code, code_end;
	struct mm_struct *mm;
	__u32 i;

	if (!cpu)
		return 0;
	kread(&mm, &env_current()->mm);
	kread(&code, &mm->start_code);
	kread(&code_end, &mm->end_code);
	cpu->user_sp = env_user_sp(env, user_register(SNAG_REGS_SP_OFFSET));
	cpu->next_frame = user_register(SNAG_REGS_FP_OFFSET);
	cpu->frames[0] = user_register(SNAG_REGS_PC_OFFSET);
	cpu->stack_hash = hash_step(cpu->frames[0], user_register(SNAG_REGS_LR_OFFSET));
	for (i = 1; i < SNAG_SITE_FRAMES; i++)
		follow_frame_pointer(env, i);
	for (i = 0; i < SNAG_HASHED_PIECES; i++)
		hash_stack_piece(env, i * SNAG_PIECE_BYTES, code, code_end);
	return hash_step(cpu->stack_hash, cpu->user_sp & SNAG_STACK_DEPTH_MASK);
}

SENSOR_FN void copy_user_stack(struct snag_stack_name_record *record)
{
	__u64 words[SNAG_PIECE_WORDS];
	__u32 i;

	record->size = 0;
	for (i = 0; i < SNAG_STACK_BYTES / SNAG_PIECE_BYTES; i++) {
		if (!env_read_user(words, sizeof(words), record->sp + record->size))
			return;
		__builtin_memcpy(&record->words[i * SNAG_PIECE_WORDS], words, sizeof(words));
		record->size += sizeof(words);
	}
}

/* Of the stack that was identified last. One that must wait its turn is sent at its next sight. */
SENSOR_FN void user_stack_announce(snag_env env, __u32 tid, const struct snag_key *key)
{
	struct snag_naming naming = { .hash = key_hash(key), .tid = tid, .fd = -1 };
	struct snag_shared *shared = env_shared(env);
	struct snag_cpu *cpu = this_cpu_state(env);
	struct snag_stack_name_record *record;

	if (!cpu || name_is_known(env, &naming) || sensor_load(shared->stack_names_left) <= 0)
		return;
	env_add(&shared->stack_names_left, -1);
	record = name_begin(env, SNAG_RECORD_STACK_NAME, sizeof(*record), &naming);
	if (!record)
		return;
	record->sp = cpu->user_sp;
	record->fp = user_register(SNAG_REGS_FP_OFFSET);
	record->lr = user_register(SNAG_REGS_LR_OFFSET);
	env_read(record->chain, sizeof(record->chain), cpu->frames);
	copy_user_stack(record);
	name_commit(env, &record->name, &naming, key);
}

#endif

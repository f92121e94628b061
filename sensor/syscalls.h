/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Every system call of the targets, for what never blocks: calls, bytes and
 * exchanges. These hooks are attached only on request.
 *
 * They run in the calling thread, which alone writes its book.
 */
#ifndef SNAG_SENSOR_SYSCALLS_H
#define SNAG_SENSOR_SYSCALLS_H

#include "classify.h"
#include "exchanges.h"

/* clang-format off */
#define CALL_TALLY(calls, member, table, tid)							\
	{ &(calls)->book, (calls)->member, sizeof((calls)->member) / sizeof(struct snag_cell),	\
	  table, tid, (calls)->born_ns }
/* clang-format on */

SENSOR_FN struct snag_call_book *call_book_of(snag_env env, __u32 tid)
{
	__u32 number = slot_number(env, tid);

	return number ? env_call_book(env, number - 1) : NULL;
}

/* The current thread's, if it is a target. A waker's calls would only add to the cost. */
SENSOR_FN struct snag_slot *slot_of_target(snag_env env)
{
	struct snag_slot *slot = slot_of(env, current_tid());

	return slot && slot->role == SNAG_ROLE_TARGET ? slot : NULL;
}

/* Sends all that the reader has not seen. False if the ring filled. */
SENSOR_FN bool call_book_send(snag_env env, const struct snag_slot *slot,
			      struct snag_call_book *book)
{
	__u32 tid = slot->self.tid;
	struct snag_tally calls = CALL_TALLY(book, calls, SNAG_TABLE_CALLS, tid);
	struct snag_tally bytes = CALL_TALLY(book, bytes, SNAG_TABLE_BYTES, tid);
	struct snag_tally exchanges = CALL_TALLY(book, exchanges, SNAG_TABLE_EXCHANGES, tid);

	return book->born_ns != slot->born_ns ||
	       (tally_send(env, &calls) && tally_send(env, &bytes) && tally_send(env, &exchanges));
}

/* By the thread itself, before its slot is retired. */
SENSOR_UNIT int call_book_finish(snag_env env, __u32 tid)
{
	struct snag_call_book *book = call_book_of(env, tid);
	struct snag_slot *slot = slot_of(env, tid);

	if (book && slot)
		call_book_send(env, slot, book);
	return 0;
}

SENSOR_FN void call_book_reset(struct snag_call_book *book, __u64 born_ns)
{
	struct snag_tally calls = CALL_TALLY(book, calls, SNAG_TABLE_CALLS, 0);
	struct snag_tally bytes = CALL_TALLY(book, bytes, SNAG_TABLE_BYTES, 0);
	struct snag_tally exchanges = CALL_TALLY(book, exchanges, SNAG_TABLE_EXCHANGES, 0);

	book_open(&book->book);
	tally_clear(&calls);
	tally_clear(&bytes);
	tally_clear(&exchanges);
	book->book.spills = 0;
	book->born_ns = born_ns;
	book_close(&book->book);
}

SENSOR_UNIT int sensor_call_entry(snag_env env)
{
	struct snag_slot *slot = slot_of_target(env);
	struct snag_call_book *book;

	if (!slot)
		return 0;
	book = call_book_of(env, slot->self.tid);
	if (!book)
		return 0;
	if (book->born_ns != slot->born_ns)
		call_book_reset(book, slot->born_ns);
	book->entered_ns = env_now();
	return 0;
}

#define CALL_BOOK_ADD(env, book, member, table, key, amount)                              \
	do {                                                                              \
		struct snag_tally tally = CALL_TALLY(book, member, table, current_tid()); \
                                                                                          \
		tally_add_recent(env, &tally, key, amount);                               \
	} while (0)

SENSOR_UNIT int count_call(snag_env env, __u32 nr, __u32 compat, __u64 ns)
{
	struct snag_call_book *book = call_book_of(env, current_tid());
	struct snag_key key;

	sensor_clear(&key);
	key.object = SNAG_OBJECT_CALL;
	key.space = compat;
	key.id = (__u64)nr + 1;
	if (book)
		CALL_BOOK_ADD(env, book, calls, SNAG_TABLE_CALLS, &key, ns);
	return 0;
}

SENSOR_UNIT int count_exchange(snag_env env, __u32 service, __u64 ns)
{
	struct snag_call_book *book = call_book_of(env, current_tid());
	struct snag_key key;

	exchange_key(service, &key);
	if (book)
		CALL_BOOK_ADD(env, book, exchanges, SNAG_TABLE_EXCHANGES, &key, ns);
	return 0;
}

/* A unit of its own for the sake of BPF's stack, and so its result goes to the book. */
SENSOR_UNIT int identify_transfer(snag_env env, __u32 fd)
{
	struct snag_naming naming = { .tid = current_tid(), .fd = (__s32)fd };
	struct snag_call_book *book = call_book_of(env, naming.tid);

	if (book) {
		sensor_clear(&book->file);
		file_identify(env, current_file(fd), env_current_ids() >> 32, &naming, &book->file);
	}
	return 0;
}

/* A service's connections count as one. */
SENSOR_UNIT int count_transfer(snag_env env, __u32 fd, __u32 op, __u64 bytes, __u64 at_ns)
{
	struct snag_call_book *book = call_book_of(env, current_tid());

	if (!book || !book->file.object)
		return 0;
	book->file.op = op;
	if (book->file.object == SNAG_OBJECT_SOCKET) {
		__u64 ns = exchange_step(env, &book->file, fd, at_ns);

		if (ns)
			count_exchange(env, book->file.space, ns);
		book->file.id = 0;
	}
	CALL_BOOK_ADD(env, book, bytes, SNAG_TABLE_BYTES, &book->file, bytes);
	return 0;
}

SENSOR_UNIT int note_end_of_file(snag_env env)
{
	struct snag_call_book *book = call_book_of(env, current_tid());

	if (book && book->file.object == SNAG_OBJECT_SOCKET)
		exchange_hang_up(env, &book->file);
	return 0;
}

/* A write counts from its start, since the peer may answer before it returns. */
SENSOR_FN void count_end(snag_env env, __u32 fd, bool writes, __u64 bytes, __u64 entered_ns,
			 __u64 now_ns)
{
	identify_transfer(env, fd);
	count_transfer(env, fd, writes ? SNAG_OP_WRITE : SNAG_OP_READ, bytes,
		       writes ? entered_ns : now_ns);
}

SENSOR_FN void count_result(snag_env env, struct snag_sleeper *caller, __u64 result,
			    __u64 entered_ns, __u64 now_ns)
{
	const __u64 *arg = caller->syscall.arg;
	union snag_packed_call packed;
	bool writes;

	packed.word = look_up_call((__u32)caller->syscall.nr, caller->syscall.compat);
	caller->call = packed.call;
	caller->fds[0] = caller->call.shape == SNAG_SHAPE_FD ? (__s32)arg[0] : SNAG_NO_FD;
	if (caller->call.shape == SNAG_SHAPE_SOCKETCALL)
		decode_socketcall(caller);
	writes = caller->call.op == SNAG_OP_WRITE;
	if (caller->fds[0] < 0 || (!writes && caller->call.op != SNAG_OP_READ))
		return;
	if (result) {
		count_end(env, caller->fds[0], writes, caller->call.counts_messages ? 0 : result,
			  entered_ns, now_ns);
		if (caller->call.other_fd)
			count_end(env, caller->call.other_fd == 1 ? arg[1] : arg[2], !writes,
				  result, entered_ns, now_ns);
	} else if (!writes) {
		identify_transfer(env, caller->fds[0]);
		note_end_of_file(env);
	}
}

/* A call that began before the hooks, or that a new thread returns from, is left out. */
SENSOR_UNIT int sensor_call_exit(snag_env env, long result)
{
	struct snag_slot *slot = slot_of_target(env);
	struct snag_sleeper caller = { .is_current = true };
	struct snag_call_book *book;
	__u64 entered_ns, now_ns;

	if (!slot)
		return 0;
	book = call_book_of(env, slot->self.tid);
	if (!book || book->born_ns != slot->born_ns || !book->entered_ns)
		return 0;
	entered_ns = book->entered_ns;
	book->entered_ns = 0;
	now_ns = env_now();
	if (!current_syscall(&caller.syscall) || caller.syscall.nr < 0)
		return 0;
	count_call(env, caller.syscall.nr, caller.syscall.compat,
		   now_ns > entered_ns ? now_ns - entered_ns : 0);
	if (result >= 0)
		count_result(env, &caller, result, entered_ns, now_ns);
	return 0;
}

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What each system call can wait on, and where its arguments say so. */
#ifndef SNAG_SENSOR_CALLS_H
#define SNAG_SENSOR_CALLS_H

#include "emit.h"

enum snag_shape {
	SNAG_SHAPE_PLAIN, /* the kind is all there is to know */
	SNAG_SHAPE_FD, /* argument 0 is a descriptor, and so is `other_fd` unless that is 0 */
	SNAG_SHAPE_EPOLL,
	SNAG_SHAPE_POLL,
	SNAG_SHAPE_SELECT,
	SNAG_SHAPE_FCNTL,
	SNAG_SHAPE_FUTEX,
	SNAG_SHAPE_FUTEX2, /* futex_wait and futex_wake */
	SNAG_SHAPE_FUTEX_VECTOR, /* futex_waitv and futex_requeue */
	SNAG_SHAPE_SEMAPHORE,
	SNAG_SHAPE_SOCKETCALL,
	SNAG_SHAPE_RESTART,
};

#define SNAG_NR_CALLS 464

/*
 * Each pastes for itself: the kernel has macros called READ and WRITE.
 * On a descriptor, a kind of OTHER means "whatever the file is".
 */
/* clang-format off */
#define CALL(shape, kind, op)	{ SNAG_SHAPE_##shape, SNAG_KIND_##kind, SNAG_OP_##op, 0 }
#define CALL_ON_FD(op)		{ SNAG_SHAPE_FD, SNAG_KIND_OTHER, SNAG_OP_##op, 0 }
#define CALL_ON_FDS(op, other)	{ SNAG_SHAPE_FD, SNAG_KIND_OTHER, SNAG_OP_##op, other }
#define CALL_ON_SOCKET(op)	{ SNAG_SHAPE_FD, SNAG_KIND_SOCKET, SNAG_OP_##op, 0 }
#define CALL_FOR(kind)		{ SNAG_SHAPE_PLAIN, SNAG_KIND_##kind, SNAG_OP_NONE, 0 }
#define CALL_AS(shape, kind)	{ SNAG_SHAPE_##shape, SNAG_KIND_##kind, SNAG_OP_NONE, 0 }
/* clang-format on */

#include "arch_x86.h"

#undef CALL
#undef CALL_ON_FD
#undef CALL_ON_FDS
#undef CALL_ON_SOCKET
#undef CALL_FOR
#undef CALL_AS

SENSOR_FN bool saved_syscall(const void *pt_regs, struct snag_syscall *call)
{
	struct snag_regs regs;

	env_read(&regs, sizeof(regs), (const char *)pt_regs + SNAG_REGS_OFFSET);
	return regs_decode(&regs, call);
}

SENSOR_FN struct snag_call call_of(const struct snag_syscall *syscall)
{
	struct snag_call unknown = { 0 };
	__u64 nr = (__u32)syscall->nr;

	if (nr >= SNAG_NR_CALLS)
		return unknown;
	return syscall->compat ? snag_compat_calls[nr] : snag_native_calls[nr];
}

#define SNAG_FUTEX_PRIVATE 128 /* both in an operation and in futex2's flags */
#define SNAG_FUTEX_WAIT 0
#define SNAG_FUTEX_WAKE_OP 5
#define SNAG_FUTEX_LOCK_PI 6
#define SNAG_FUTEX_LOCK_PI2 13
#define SNAG_FUTEX_COMMAND 0x7f

/* A mutex sleeps on 2, "locked with waiters", or on a word with FUTEX_WAITERS set. */
SENSOR_FN bool futex_call_locks(const struct snag_syscall *syscall)
{
	__u32 command = syscall->arg[1] & SNAG_FUTEX_COMMAND;
	__u32 expected = syscall->arg[2];

	if (command == SNAG_FUTEX_WAIT)
		return expected == 2 || expected >> 31;
	return command == SNAG_FUTEX_LOCK_PI || command == SNAG_FUTEX_LOCK_PI2;
}

/*
 * Sets the object and address of the futex that a call names; of a vector, the
 * first. That lies in user memory, which only the current thread can read.
 */
SENSOR_FN void futex_of_call(const struct snag_syscall *syscall, __u32 shape, bool is_current,
			     struct snag_key *key)
{
	__u32 flags = shape == SNAG_SHAPE_FUTEX ? syscall->arg[1] : syscall->arg[3];

	key->id = syscall->arg[0];
	if (shape == SNAG_SHAPE_FUTEX_VECTOR) {
		struct {
			__u64 value, address;
			__u32 flags, reserved;
		} first;

		key->id = 0;
		if (!is_current || !env_read_user(&first, sizeof(first), syscall->arg[0]))
			return;
		key->id = first.address;
		flags = first.flags;
	}
	key->object = flags & SNAG_FUTEX_PRIVATE ? SNAG_OBJECT_FUTEX : SNAG_OBJECT_SHARED_FUTEX;
}

#endif

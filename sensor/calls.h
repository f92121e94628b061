/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A thread's system call, with those of its arguments that lie in its memory. */
#ifndef SNAG_SENSOR_CALLS_H
#define SNAG_SENSOR_CALLS_H

#include "emit.h"

#include "call_table.h"

SENSOR_FN bool current_syscall(struct snag_syscall *call)
{
#ifdef SNAG_REGS_IN_PLACE
	if (env_knows_current())
		return syscall_in(env_known_regs() + SNAG_REGS_OFFSET, call);
#endif
	return saved_syscall(task_user_regs(env_current()), call);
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

/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What a sleeping thread waits for, from its state and its saved registers.
 *
 * This runs for the current thread as it is switched out, and for another
 * thread when that is enrolled in its sleep.
 */
#ifndef SNAG_SENSOR_CLASSIFY_H
#define SNAG_SENSOR_CLASSIFY_H

#include "calls.h"
#include "files.h"
#include "slots.h"

#define SNAG_NO_FD (-1)
#define SNAG_POLLOUT 0x4
#define SNAG_SOCKETCALL_RECVMMSG 19 /* only sendmmsg comes after it */

struct snag_sleeper {
	struct snag_syscall syscall;
	struct snag_call call;
	__u32 tid;
	__u32 pid;
	__u32 is_current;
	__s32 fds[2]; /* those of the call's arguments that it may wait on */
};

SENSOR_FN __u32 task_sleep_state(struct task_struct *task, __u32 raw)
{
	if ((raw & TASK_NOLOAD) || !(raw & (TASK_UNINTERRUPTIBLE | TASK_RTLOCK_WAIT)))
		return SNAG_STATE_SLEEP;
	return task_in_iowait(task) ? SNAG_STATE_IOWAIT : SNAG_STATE_BLOCK;
}

SENSOR_FN void decode_poll(struct snag_sleeper *sleeper)
{
	__u32 count = sleeper->syscall.arg[1];
	struct {
		__s32 fd;
		__u16 events, revents;
	} only;

	if (!count)
		sleeper->call.kind = SNAG_KIND_TIMER;
	if (count != 1 || !sleeper->is_current ||
	    !env_read_user(&only, sizeof(only), sleeper->syscall.arg[0]))
		return;
	sleeper->fds[0] = only.fd;
	sleeper->call.op = only.events & SNAG_POLLOUT ? SNAG_OP_WRITE : SNAG_OP_READ;
}

/* A select() on one descriptor passes that plus one, and has one bit set: the top one. */
SENSOR_FN void decode_select(struct snag_sleeper *sleeper)
{
	__u32 count = sleeper->syscall.arg[0];
	__u64 reads = 0, writes = 0, top;

	if (!count)
		sleeper->call.kind = SNAG_KIND_TIMER;
	if (!count || count > 64 || !sleeper->is_current)
		return;
	if (sleeper->syscall.arg[1])
		env_read_user(&reads, sizeof(reads), sleeper->syscall.arg[1]);
	if (sleeper->syscall.arg[2])
		env_read_user(&writes, sizeof(writes), sleeper->syscall.arg[2]);
	top = 1ULL << (count - 1);
	if (((reads | writes) & (top | (top - 1))) != top)
		return;
	sleeper->fds[0] = (__s32)count - 1;
	sleeper->call.op = writes & top ? SNAG_OP_WRITE : SNAG_OP_READ;
}

/*
 * The operation of each of socketcall()'s numbers that can wait. At 32 bytes
 * clang 14 would put it in a section of constants, and describe that wrongly.
 */
static const __u8 snag_socketcall_ops[64] = {
	[3] = SNAG_OP_CONNECT, [5] = SNAG_OP_ACCEPT, [9] = SNAG_OP_WRITE,  [10] = SNAG_OP_READ,
	[11] = SNAG_OP_WRITE,  [12] = SNAG_OP_READ,  [16] = SNAG_OP_WRITE, [17] = SNAG_OP_READ,
	[18] = SNAG_OP_ACCEPT, [19] = SNAG_OP_READ,  [20] = SNAG_OP_WRITE,
};

SENSOR_FN void decode_socketcall(struct snag_sleeper *sleeper)
{
	__s32 fd;

	sleeper->call.op = snag_socketcall_ops[sleeper->syscall.arg[0] & 63];
	sleeper->call.counts_messages = sleeper->syscall.arg[0] >= SNAG_SOCKETCALL_RECVMMSG;
	if (sleeper->is_current && env_read_user(&fd, sizeof(fd), sleeper->syscall.arg[1]))
		sleeper->fds[0] = fd;
}

SENSOR_FN void decode_futex(snag_env env, struct snag_sleeper *sleeper, struct snag_key *key)
{
	futex_of_call(&sleeper->syscall, sleeper->call.shape, sleeper->is_current, key);
	key->space = sleeper->pid;
	if (sleeper->call.shape == SNAG_SHAPE_FUTEX && futex_call_locks(&sleeper->syscall))
		sleeper->call.op = SNAG_OP_LOCK;
	if (key->object == SNAG_OBJECT_SHARED_FUTEX)
		announce_object(env, sleeper->tid, key);
}

/* Finds the call's descriptors or, if it has none, puts its object in the key. */
SENSOR_FN void decode_call(snag_env env, struct snag_sleeper *sleeper, struct snag_key *key)
{
	const __u64 *arg = sleeper->syscall.arg;

	switch (sleeper->call.shape) {
	case SNAG_SHAPE_FD:
	case SNAG_SHAPE_FCNTL:
		sleeper->fds[0] = (__s32)arg[0];
		if (sleeper->call.other_fd)
			sleeper->fds[1] = (__s32)(sleeper->call.other_fd == 1 ? arg[1] : arg[2]);
		break;
	case SNAG_SHAPE_EPOLL:
		key->object = SNAG_OBJECT_EPOLL;
		key->space = sleeper->pid;
		key->id = (__u64)(__u32)arg[0] + 1;
		announce_object(env, sleeper->tid, key);
		break;
	case SNAG_SHAPE_POLL:
		decode_poll(sleeper);
		break;
	case SNAG_SHAPE_SELECT:
		decode_select(sleeper);
		break;
	case SNAG_SHAPE_SOCKETCALL:
		decode_socketcall(sleeper);
		break;
	case SNAG_SHAPE_FUTEX:
	case SNAG_SHAPE_FUTEX2:
	case SNAG_SHAPE_FUTEX_VECTOR:
		decode_futex(env, sleeper, key);
		break;
	case SNAG_SHAPE_SEMAPHORE:
		key->object = SNAG_OBJECT_SEMAPHORE;
		key->id = (__u64)(__u32)arg[0] + 1;
		break;
	default:
		break;
	}
}

/*
 * Of a call's two files, puts the likelier in *key: storage for a blocked
 * thread, else a socket, else a pipe. Between a socket and a pipe only the
 * wake-up can tell, so the pipe is left in *other.
 */
SENSOR_FN void choose_end(bool blocked, struct snag_key *key, struct snag_key *other)
{
	bool other_wins = blocked ? other->kind == SNAG_KIND_FILE && key->kind != SNAG_KIND_FILE :
				    other->kind == SNAG_KIND_SOCKET || key->kind == SNAG_KIND_FILE;

	other->op = key->op == SNAG_OP_READ ? SNAG_OP_WRITE : SNAG_OP_READ;
	if (other_wins) {
		struct snag_key first = *key;

		*key = *other;
		*other = first;
	}
	if (blocked || key->kind != SNAG_KIND_SOCKET || other->kind != SNAG_KIND_PIPE)
		sensor_clear(other);
}

/*
 * A call's resource explains an interruptible sleep. Any other may be a fault,
 * reclaim or a kernel lock on the way, so it takes evidence of I/O as well.
 */
SENSOR_FN void refine_blocked(const struct snag_sleeper *sleeper, __u32 state, struct snag_key *key)
{
	bool on_storage = key->kind == SNAG_KIND_FILE || key->kind == SNAG_KIND_DISK;
	__u32 file_system = key->object == SNAG_OBJECT_FILE ? key->space : 0;

	if (on_storage && (state == SNAG_STATE_IOWAIT || key->op == SNAG_OP_SYNC))
		return;
	/* vfork() blocks until the child execs. */
	if (key->kind == SNAG_KIND_CHILD && state == SNAG_STATE_BLOCK)
		return;
	sensor_clear(key);
	key->space = file_system;
	if (sleeper->syscall.nr < 0)
		key->kind = SNAG_KIND_FAULT;
	else
		key->kind = state == SNAG_STATE_IOWAIT ? SNAG_KIND_DISK : SNAG_KIND_KERNEL;
}

SENSOR_FN struct snag_key *slot_end(struct snag_slot *slot, bool is_current, bool other)
{
	if (is_current)
		return other ? &slot->other_end : &slot->wait;
	return other ? &slot->found_other_end : &slot->found;
}

SENSOR_UNIT int identify_end(snag_env env, __u32 tid, __u32 fd, __u32 is_current, __u32 other)
{
	struct snag_naming naming = { .tid = tid, .fd = (__s32)fd };
	struct snag_slot *slot = slot_of(env, tid);

	if (slot)
		file_identify(env, is_current ? current_file(fd) : task_file(slot_task(slot), fd),
			      slot->self.pid, &naming, slot_end(slot, is_current, other));
	return 0;
}

SENSOR_FN void classify_call(snag_env env, struct snag_sleeper *sleeper, __u32 state,
			     struct snag_key *key, struct snag_key *other)
{
	sleeper->fds[0] = SNAG_NO_FD;
	sleeper->fds[1] = SNAG_NO_FD;
	decode_call(env, sleeper, key);
	if (sleeper->fds[0] >= 0)
		identify_end(env, sleeper->tid, sleeper->fds[0], sleeper->is_current, false);
	if (sleeper->fds[1] >= 0)
		identify_end(env, sleeper->tid, sleeper->fds[1], sleeper->is_current, true);
	if (sleeper->call.kind != SNAG_KIND_OTHER)
		key->kind = sleeper->call.kind;
	key->op = sleeper->call.op;
	if (other->object)
		choose_end(state != SNAG_STATE_SLEEP, key, other);
	if (state != SNAG_STATE_SLEEP)
		refine_blocked(sleeper, state, key);
	else if (sleeper->syscall.nr < 0)
		key->kind = SNAG_KIND_FAULT;
}

union snag_packed_call {
	struct snag_call call;
	int word;
};

/*
 * Inlined into a caller that is short of registers, the number is spilled before
 * its bounds check, and 5.10's verifier then takes the spilled copy for unchecked.
 */
SENSOR_UNIT int look_up_call(__u64 nr, __u32 compat)
{
	struct snag_syscall syscall = { .nr = (__s32)nr, .compat = compat };
	union snag_packed_call packed = { .word = 0 };

	if (nr < SNAG_NR_CALLS)
		packed.call = call_of(&syscall);
	return packed.word;
}

/* A restarted call keeps its arguments but not its number, so that is remembered. */
SENSOR_FN void recall_restarted(struct snag_slot *slot, struct snag_sleeper *sleeper)
{
	if (sleeper->call.shape == SNAG_SHAPE_RESTART)
		sleeper->call = slot->restartable;
	else if (sleeper->syscall.nr >= 0)
		slot->restartable = sleeper->call;
}

/*
 * Describes the sleep of a task in the scheduler state `raw`: in slot->wait
 * for the current thread, and in slot->found for any other.
 */
SENSOR_FN void classify_sleep(snag_env env, struct snag_slot *slot, struct task_struct *task,
			      __u32 raw, bool is_current)
{
	struct snag_key *key = slot_end(slot, is_current, false);
	struct snag_key *other = slot_end(slot, is_current, true);
	struct snag_sleeper sleeper = { .is_current = is_current };
	__u32 state = task_sleep_state(task, raw);
	__u32 flags = task->flags;

	sensor_clear(key);
	sensor_clear(other);
	if (raw & (__TASK_STOPPED | __TASK_TRACED | TASK_FROZEN)) {
		key->kind = SNAG_KIND_STOPPED;
	} else if (state != SNAG_STATE_SLEEP && (flags & PF_MEMALLOC)) {
		key->kind = SNAG_KIND_RECLAIM;
	} else if (!(flags & PF_KTHREAD) &&
		   (is_current ? current_syscall(&sleeper.syscall) :
				 saved_syscall(task_user_regs(task), &sleeper.syscall))) {
		union snag_packed_call packed;

		packed.word = look_up_call((__u32)sleeper.syscall.nr, sleeper.syscall.compat);
		sleeper.call = packed.call;
		sleeper.tid = slot->self.tid;
		sleeper.pid = slot->self.pid;
		recall_restarted(slot, &sleeper);
		classify_call(env, &sleeper, state, key, other);
	} else if (state == SNAG_STATE_SLEEP) {
		key->kind = SNAG_KIND_IDLE;
	} else {
		key->kind = state == SNAG_STATE_IOWAIT ? SNAG_KIND_DISK : SNAG_KIND_KERNEL;
	}
	/* vfork()'s wait is killable. A kernel lock that wait() or fork() takes seldom is. */
	if (key->kind == SNAG_KIND_CHILD && state != SNAG_STATE_SLEEP && !(raw & TASK_WAKEKILL))
		key->kind = SNAG_KIND_KERNEL;
	key->state = state;
}

#endif

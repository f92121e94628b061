/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Who wakes a thread, and how. The waker's context, with preemption off.
 *
 * A wake-up can come before the sleeper's switch, or with no sleep at all, so
 * it is only stored in the slot. The sums are done when the thread next runs.
 */
#ifndef SNAG_SENSOR_WAKING_H
#define SNAG_SENSOR_WAKING_H

#include "calls.h"
#include "context.h"
#include "files.h"
#include "slots.h"

SENSOR_FN __u32 how_of_kind(__u32 kind)
{
	switch (kind) {
	case SNAG_KIND_FUTEX:
		return SNAG_HOW_FUTEX;
	case SNAG_KIND_SOCKET:
		return SNAG_HOW_SOCKET;
	case SNAG_KIND_PIPE:
		return SNAG_HOW_PIPE;
	case SNAG_KIND_EVENTFD:
		return SNAG_HOW_EVENTFD;
	case SNAG_KIND_SIGNAL:
		return SNAG_HOW_SIGNAL;
	case SNAG_KIND_FILELOCK:
	case SNAG_KIND_SEMAPHORE:
		return SNAG_HOW_UNLOCK;
	default:
		return SNAG_HOW_THREAD;
	}
}

SENSOR_FN __u32 current_fd_kind(__u32 fd)
{
	struct file *file = current_file(fd);
	struct snag_key key;

	sensor_clear(&key);
	if (file)
		file_inspect(file, &key);
	return key.kind;
}

/* Completes a wake-up from the call that the waker is in. Sets *futex if that names one. */
SENSOR_FN void wakeup_from_call(const struct snag_slot *sleeper, struct snag_wakeup *wakeup,
				struct snag_key *futex)
{
	struct snag_syscall syscall;
	struct snag_call call;

	if (!current_syscall(&syscall))
		return;
	call = call_of(&syscall);
	if (call.shape == SNAG_SHAPE_FD && call.kind == SNAG_KIND_OTHER) {
		/* Only reading or writing that very pipe ends a wait on one, so looking is spared. */
		if (sleeper->wait.kind == SNAG_KIND_PIPE && call.op != SNAG_OP_NONE) {
			wakeup->how = SNAG_HOW_PIPE;
			return;
		}
		call.kind = current_fd_kind(syscall.arg[0]);
		if (call.other_fd && call.kind != SNAG_KIND_PIPE)
			call.kind = current_fd_kind(call.other_fd == 1 ? syscall.arg[1] :
									 syscall.arg[2]);
	}
	wakeup->how = how_of_kind(call.kind);
	if (call.kind != SNAG_KIND_FUTEX || call.shape == SNAG_SHAPE_PLAIN)
		return;
	futex_of_call(&syscall, call.shape, true, futex);
	/* FUTEX_WAKE_OP wakes the waiters of two addresses. */
	if (call.shape == SNAG_SHAPE_FUTEX &&
	    (syscall.arg[1] & SNAG_FUTEX_COMMAND) == SNAG_FUTEX_WAKE_OP)
		return;
	wakeup->futex = futex->id;
	wakeup->futex_object = futex->object;
}

/* Starts tracking the current thread. The reader then enrols the rest of its process. */
SENSOR_UNIT int adopt_current(snag_env env)
{
	struct snag_shared *shared = env_shared(env);

	if (sensor_load(shared->adoptions_left) <= 0) {
		count_loss(env, SNAG_LOSS_WAKERS);
		return 0;
	}
	if (!slot_create(env, env_current(), SNAG_ROLE_WAKER, SNAG_LIFE_LIVE, SNAG_STATE_RUN))
		return 0;
	env_add(&shared->adoptions_left, -1);
	return 1;
}

/* Everybody wakes kernel threads; following those wakers would track the whole host. */
SENSOR_FN bool worth_adopting(snag_env env, const struct snag_task *waker,
			      const struct snag_slot *sleeper)
{
	if ((waker->flags & PF_EXITING) || waker->pid == env_shared(env)->reader_pid)
		return false;
	return (waker->flags & PF_KTHREAD) || !(sleeper->self.flags & PF_KTHREAD);
}

SENSOR_UNIT int count_futex_wake(snag_env env, __u32 object, __u64 address)
{
	struct snag_slot *slot = slot_of(env, current_tid());
	struct snag_key key;

	if (slot) {
		struct snag_counter_table wakes = SLOT_COUNTERS(slot, wakes, SNAG_TABLE_WAKES);

		sensor_clear(&key);
		key.kind = SNAG_KIND_FUTEX;
		key.object = object;
		key.space = slot->self.pid;
		key.id = address;
		if (object == SNAG_OBJECT_SHARED_FUTEX)
			announce_object(env, slot->self.tid, &key);
		seqcount_begin(&slot->seqcount);
		if (!counters_add_known(&wakes, &key, 0))
			counters_add_new(env, &wakes, &key, 0);
		seqcount_end(&slot->seqcount);
	}
	return 0;
}

/* The name matters only of a kernel thread, and of one that is yet to be told of. */
SENSOR_FN void current_identify(const struct snag_slot *slot, struct snag_task *out)
{
	if (!slot || (slot->self.flags & PF_KTHREAD)) {
		task_identify(env_current(), out);
		return;
	}
	sensor_clear(out);
	out->tid = slot->self.tid;
	out->pid = slot->self.pid;
	if (env_knows_current())
		out->flags = env_known_current()->flags;
	else
		kread(&out->flags, &env_current()->flags);
}

SENSOR_FN void wakeup_from_thread(snag_env env, const struct snag_slot *sleeper, bool loopback,
				  struct snag_wakeup *wakeup)
{
	struct snag_slot *slot = slot_of(env, current_tid());
	struct snag_task waker;
	struct snag_key futex;

	current_identify(slot, &waker);
	if (task_serves_interrupts(&waker)) {
		wakeup->how = loopback ? SNAG_HOW_SOCKET : SNAG_HOW_DEVICE;
		return;
	}
	wakeup->tid = waker.tid;
	wakeup->pid = waker.pid;
	if (!slot && !(worth_adopting(env, &waker, sleeper) && adopt_current(env)))
		announce_task(env, &waker);

	sensor_clear(&futex);
	wakeup->how = SNAG_HOW_THREAD;
	if (loopback)
		wakeup->how = SNAG_HOW_SOCKET;
	else if (waker.flags & PF_EXITING)
		wakeup->how = SNAG_HOW_EXIT;
	else if (!(waker.flags & PF_KTHREAD))
		wakeup_from_call(sleeper, wakeup, &futex);
	/* A futex call also wakes those who queue for a kernel lock that it held. */
	if (futex.object && slot_state(sleeper)->state <= SNAG_STATE_SLEEP)
		count_futex_wake(env, futex.object, futex.id);
}

/* Only in ksoftirqd or another sender: any other thread is a bystander to packets from outside. */
SENSOR_FN void wakeup_from_late_delivery(const struct snag_cpu *cpu, struct snag_wakeup *wakeup)
{
	struct snag_task deliverer;

	if (!cpu->sender)
		return;
	task_identify(env_current(), &deliverer);
	if (!deliverer.tid || !(cpu->looped_back || task_serves_interrupts(&deliverer)))
		return;
	wakeup->tid = cpu->sender;
	wakeup->pid = cpu->sender >> 32;
}

SENSOR_FN void sensor_waking(snag_env env, struct task_struct *task)
{
	struct snag_slot *slot = slot_of_task(env, task);
	struct snag_wakeup wakeup;
	struct snag_cpu *cpu;
	bool loopback;

	if (!slot)
		return;
	cpu = this_cpu_state(env);
	if (!cpu)
		return;
	sensor_clear(&wakeup);
	wakeup.ns = env_now();
	wakeup.how = context_interrupt(cpu);
	loopback = wakeup.how == SNAG_HOW_SOCKET && context_is_loopback(cpu);
	if (loopback || wakeup.how == SNAG_HOW_UNKNOWN)
		wakeup_from_thread(env, slot, loopback, &wakeup);
	else if (wakeup.how == SNAG_HOW_SOCKET)
		wakeup_from_late_delivery(cpu, &wakeup);
	slot->wakeup = wakeup;
}

/*
 * For where the wake-up may have gone unseen: this tells when, but not by whom.
 * It replaces one of its own, whose wake-up came before the thread slept.
 */
SENSOR_FN void sensor_woken(snag_env env, struct task_struct *task)
{
	struct snag_slot *slot = slot_of_task(env, task);

	if (!slot || (slot->wakeup.ns >= slot->ran_ns && slot->wakeup.how != SNAG_HOW_UNKNOWN))
		return;
	sensor_clear(&slot->wakeup);
	slot->wakeup.ns = env_now();
}

#endif

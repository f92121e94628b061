/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Hearing of each wake-up in the waker's own context. */
#ifndef SNAG_COMPAT_WAKER_H
#define SNAG_COMPAT_WAKER_H

#include <linux/kprobes.h>

typedef void (*compat_wake_fn)(void *data, struct task_struct *task);

/* The caller zeroes it and fills in the first three. Both run with interrupts off. */
struct compat_waker {
	compat_wake_fn waking; /* in the waker's context */
	compat_wake_fn woken; /* in any context, only on kernels where `waking` may be missed */
	void *data;
	struct kprobe kprobe;
	bool has_kprobe;
};

int compat_waker_attach(struct compat_waker *waker);
void compat_waker_detach(struct compat_waker *waker);

#endif

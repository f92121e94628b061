/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A ring with many writers and one reader, laid out like a BPF ring buffer. */
#ifndef SNAG_KMOD_RING_H
#define SNAG_KMOD_RING_H

#include <linux/mm_types.h>
#include <linux/spinlock.h>

struct snag_ring {
	raw_spinlock_t lock; /* orders reservations */
	unsigned long producer; /* the true position; the mapped one is a copy */
	unsigned long size; /* of the data, a power of two */
	struct page **pages; /* consumer, producer, the data, and the data again */
	void *area;
};

int snag_ring_init(struct snag_ring *ring, unsigned long size);
void snag_ring_destroy(struct snag_ring *ring);
int snag_ring_mmap(struct snag_ring *ring, struct vm_area_struct *vma);

/* Any context but NMI. NULL if the ring is full. */
void *snag_ring_reserve(struct snag_ring *ring, u32 size);
void snag_ring_commit(void *record);

#endif

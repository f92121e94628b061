// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The ring. Its data is mapped twice in a row, so no record ever wraps.
 *
 * The reader can write only the consumer page. The kernel uses that one word
 * for nothing but deciding whether there is room, and masks every offset, so a
 * reader that scribbles on it spoils its own records and no more.
 */
#include "compat/kernel.h"

#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "ring.h"
#include "sensor/abi.h"

#define CONSUMER_PAGE 0
#define PRODUCER_PAGE 1
#define DATA_PAGE 2

static unsigned long data_pages(const struct snag_ring *ring)
{
	return ring->size >> PAGE_SHIFT;
}

static unsigned long mapped_pages(const struct snag_ring *ring)
{
	return DATA_PAGE + 2 * data_pages(ring);
}

static void *page_at(const struct snag_ring *ring, unsigned long page)
{
	return ring->area + page * PAGE_SIZE;
}

int snag_ring_init(struct snag_ring *ring, unsigned long size)
{
	unsigned long i;

	raw_spin_lock_init(&ring->lock);
	ring->size = size;
	ring->pages = vzalloc(mapped_pages(ring) * sizeof(*ring->pages));
	if (!ring->pages)
		return -ENOMEM;
	for (i = 0; i < DATA_PAGE + data_pages(ring); i++) {
		ring->pages[i] = alloc_page(GFP_KERNEL | __GFP_ZERO | __GFP_NOWARN);
		if (!ring->pages[i])
			return -ENOMEM;
		if (i >= DATA_PAGE)
			ring->pages[i + data_pages(ring)] = ring->pages[i];
	}
	ring->area = vmap(ring->pages, mapped_pages(ring), VM_MAP, PAGE_KERNEL);
	return ring->area ? 0 : -ENOMEM;
}

/* Also undoes an init that failed part-way. */
void snag_ring_destroy(struct snag_ring *ring)
{
	unsigned long i;

	if (!ring->pages)
		return;
	vunmap(ring->area);
	for (i = 0; i < DATA_PAGE + data_pages(ring) && ring->pages[i]; i++)
		__free_page(ring->pages[i]);
	vfree(ring->pages);
}

int snag_ring_mmap(struct snag_ring *ring, struct vm_area_struct *vma)
{
	unsigned long count = (vma->vm_end - vma->vm_start) >> PAGE_SHIFT;
	bool may_write = vma->vm_pgoff == CONSUMER_PAGE && count == 1;
	unsigned long i;
	int err = 0;

	if (vma->vm_pgoff > mapped_pages(ring) || count > mapped_pages(ring) - vma->vm_pgoff ||
	    !(vma->vm_flags & VM_MAYSHARE))
		return -EINVAL;
	if ((vma->vm_flags & VM_WRITE) && !may_write)
		return -EPERM;
	compat_vm_flags_change(vma, VM_DONTEXPAND | VM_DONTDUMP, may_write ? 0 : VM_MAYWRITE);
	for (i = 0; i < count && !err; i++)
		err = vm_insert_page(vma, vma->vm_start + i * PAGE_SIZE,
				     ring->pages[vma->vm_pgoff + i]);
	return err;
}

void *snag_ring_reserve(struct snag_ring *ring, u32 size)
{
	unsigned long length = round_up((unsigned long)size + SNAG_RING_HEADER_BYTES, 8);
	unsigned long *consumer = page_at(ring, CONSUMER_PAGE);
	unsigned long *producer = page_at(ring, PRODUCER_PAGE);
	unsigned long flags, consumed;
	u32 *header = NULL;

	raw_spin_lock_irqsave(&ring->lock, flags);
	consumed = READ_ONCE(*consumer);
	/* The reader is done with the bytes before any of them is overwritten. */
	smp_mb();
	if (length < ring->size && ring->producer + length - consumed < ring->size) {
		header = page_at(ring, DATA_PAGE) + (ring->producer & (ring->size - 1));
		header[0] = size | SNAG_RING_BUSY;
		header[1] = 0;
		ring->producer += length;
		/* The reader sees the busy bit before it sees the new position. */
		smp_wmb();
		WRITE_ONCE(*producer, ring->producer);
	}
	raw_spin_unlock_irqrestore(&ring->lock, flags);
	return header ? (void *)header + SNAG_RING_HEADER_BYTES : NULL;
}

void snag_ring_commit(void *record)
{
	u32 *header = record - SNAG_RING_HEADER_BYTES;

	/* The contents are visible before the busy bit clears. */
	smp_wmb();
	WRITE_ONCE(header[0], header[0] & ~SNAG_RING_BUSY);
}

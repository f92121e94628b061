/* SPDX-License-Identifier: GPL-2.0-or-later */
/* env_rmb(), env_wmb() and env_mb(). BPF has no instruction for any of them. */
#ifndef SNAG_BPF_BARRIERS_H
#define SNAG_BPF_BARRIERS_H

#include "storage.h"

#ifdef SNAG_BPF_FOR_x86_64

/* x86 keeps loads in order, and stores. A locked add is a full barrier there. */
#define env_rmb() asm volatile("" ::: "memory")
#define env_wmb() asm volatile("" ::: "memory")
#define env_mb() __sync_fetch_and_add(&shared_state.barriers, 1)

#else

/*
 * arm64 may reorder any two accesses, and its JIT gives the atomic add no
 * ordering. The atomics that have some need Linux 5.18 there, and 5.10's
 * verifier refuses them even in dead code. So the barrier is made of locks.
 *
 * Deleting from a hash map takes and drops a bucket's raw spinlock, even if the
 * key is absent. Two deletions therefore run an unlock and then a lock. On arm64
 * these are a store-release and a load-acquire, and the architecture keeps that
 * pair in order, whatever their addresses. All that came earlier precedes the
 * release, and all that comes later follows the acquire: a full barrier.
 *
 * The key is the CPU's, so that CPUs seldom share a lock. The map stays empty.
 */
#define FENCE_BUCKETS 4096
#define EBUSY 16

HASH_MAP(fences, FENCE_BUCKETS);

SENSOR_FN void lock_and_unlock(__u32 key)
{
	/*
	 * Some kernels refuse the lock to an interrupt that lands inside another
	 * deletion from the same map. No thread has this key, so `claims` can stand in.
	 */
	if ((int)bpf_map_delete_elem(&fences, &key) == -EBUSY)
		bpf_map_delete_elem(&claims, &key);
}

SENSOR_UNIT int full_barrier(void)
{
	__u32 key = SNAG_MAX_TID + bpf_get_smp_processor_id();

	lock_and_unlock(key);
	lock_and_unlock(key);
	return 0;
}

#define env_rmb() full_barrier()
#define env_wmb() full_barrier()
#define env_mb() full_barrier()

#endif

#endif

// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/futex.h>
#include <sys/mman.h>

#include "wait_case.h"

static long futex(uint32_t *word, int op, uint32_t value, long second, uint32_t *other,
		  uint32_t bits)
{
	return syscall(SYS_futex, word, op, value, second, other, bits);
}

static void map_words(struct stage *stage, int sharing)
{
	stage->word = mmap(NULL, 4096, PROT_READ | PROT_WRITE,
			   sharing | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
}

static bool private_word(struct stage *stage)
{
	map_words(stage, MAP_PRIVATE);
	EXPECT_NAME(stage, "futex %p", stage->word);
	return true;
}

/* A requeued waiter, and one with a vector, is woken through the second word. */
static bool second_word(struct stage *stage)
{
	map_words(stage, MAP_PRIVATE);
	EXPECT_NAME(stage, "futex %p", stage->word + 1);
	return true;
}

static bool shared_word(struct stage *stage)
{
	map_words(stage, MAP_SHARED);
	stage->word += 4;
	EXPECT_NAME(stage, "futex /dev/zero+0x10");
	return true;
}

static void wait_plain(struct stage *stage)
{
	must(futex(stage->word, FUTEX_WAIT_PRIVATE, 0, 0, NULL, 0));
}

static void wake_plain(struct stage *stage)
{
	futex(stage->word, FUTEX_WAKE_PRIVATE, 1, 0, NULL, 0);
}

static void wait_shared(struct stage *stage)
{
	must(futex(stage->word, FUTEX_WAIT, 0, 0, NULL, 0));
}

static void wake_shared(struct stage *stage)
{
	futex(stage->word, FUTEX_WAKE, 1, 0, NULL, 0);
}

static void wait_bitset(struct stage *stage)
{
	must(futex(stage->word, FUTEX_WAIT_BITSET_PRIVATE, 0, 0, NULL, 4));
}

static void wake_bitset(struct stage *stage)
{
	futex(stage->word, FUTEX_WAKE_BITSET_PRIVATE, 1, 0, NULL, 4);
}

static void wake_second(struct stage *stage)
{
	futex(stage->word + 1, FUTEX_WAKE_PRIVATE, 1, 0, NULL, 0);
}

static void requeue_and_wake(struct stage *stage)
{
	must(futex(stage->word, FUTEX_CMP_REQUEUE_PRIVATE, 0, 1, stage->word + 1, 0));
	wake_second(stage);
}

static void lock_pi(struct stage *stage)
{
	must(futex(stage->word, FUTEX_LOCK_PI_PRIVATE, 0, 0, NULL, 0));
}

static void unlock_pi(struct stage *stage)
{
	must(futex(stage->word, FUTEX_UNLOCK_PI_PRIVATE, 0, 0, NULL, 0));
}

static void pass_pi(struct stage *stage)
{
	lock_pi(stage);
	unlock_pi(stage);
}

static bool vector(struct stage *stage)
{
	return second_word(stage) && syscall(SYS_futex_waitv, NULL, 0, 0, NULL, 0) < 0 &&
	       errno != ENOSYS;
}

static void wait_vector(struct stage *stage)
{
	struct futex_waitv words[2] = {
		{ .uaddr = (uintptr_t)stage->word, .flags = FUTEX_32 | FUTEX_PRIVATE_FLAG },
		{ .uaddr = (uintptr_t)(stage->word + 1), .flags = FUTEX_32 | FUTEX_PRIVATE_FLAG },
	};

	must(syscall(SYS_futex_waitv, words, 2, 0, NULL, 0));
}

static void lock_mutex(struct stage *stage)
{
	pthread_mutex_lock((pthread_mutex_t *)stage->word);
}

static void unlock_mutex(struct stage *stage)
{
	pthread_mutex_unlock((pthread_mutex_t *)stage->word);
}

static void pass_mutex(struct stage *stage)
{
	lock_mutex(stage);
	unlock_mutex(stage);
}

const struct wait_case futex_cases[] = {
	{ "futex", private_word, wait_plain, wake_plain },
	{ "futex_shared", shared_word, wait_shared, wake_shared },
	{ "futex_bitset", private_word, wait_bitset, wake_bitset },
	{ "futex_requeue", second_word, wait_plain, requeue_and_wake },
	{ "futex_pi", private_word, pass_pi, unlock_pi, NULL, lock_pi },
	{ "futex_waitv", vector, wait_vector, wake_second },
	{ "mutex", private_word, pass_mutex, unlock_mutex, NULL, lock_mutex },
	{ 0 },
};

// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Commits one fault as it loads, in a test that KUnit passes. A run with this
 * module must fail, or the checkers' silence in the other runs means nothing.
 */
#include <kunit/test.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/vmalloc.h>

static char *checker = "";
module_param(checker, charp, 0);

/* The sensor's tables come from vmalloc(). The byte read is mapped, so only KASAN objects. */
static void read_past_a_table(struct kunit *test)
{
	char *table = vzalloc(64);

	KUNIT_ASSERT_NOT_NULL(test, table);
	OPTIMIZER_HIDE_VAR(table);
	READ_ONCE(*(volatile char *)(table + 64));
	vfree(table);
}

static void lock_both(struct mutex *outer, struct mutex *inner)
{
	mutex_lock(outer);
	mutex_lock(inner);
	mutex_unlock(inner);
	mutex_unlock(outer);
}

static void provoke(struct kunit *test)
{
	static DEFINE_MUTEX(first);
	static DEFINE_MUTEX(second);

	if (!strcmp(checker, "kasan"))
		read_past_a_table(test);
	if (!strcmp(checker, "lockdep")) {
		lock_both(&first, &second);
		lock_both(&second, &first);
	}
}

static struct kunit_case cases[] = { KUNIT_CASE(provoke), {} };
static struct kunit_suite canary_suite = { .name = "canary", .test_cases = cases };
kunit_test_suite(canary_suite);

MODULE_DESCRIPTION("Provokes a report from KASAN or lockdep");
MODULE_LICENSE("GPL");

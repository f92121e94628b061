// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Commits one fault as it loads, and loads all the same. A run with this module
 * must fail, or the checkers' silence in the other runs means nothing.
 */
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/vmalloc.h>

static char *checker = "";
module_param(checker, charp, 0);

/* The sensor's tables come from vmalloc(). The byte read is mapped, so only KASAN objects. */
static void read_past_a_table(void)
{
	char *table = vzalloc(64);

	if (!table)
		return;
	OPTIMIZER_HIDE_VAR(table);
	READ_ONCE(table[64]);
	vfree(table);
}

static void lock_both(struct mutex *outer, struct mutex *inner)
{
	mutex_lock(outer);
	mutex_lock(inner);
	mutex_unlock(inner);
	mutex_unlock(outer);
}

static int __init provoke(void)
{
	static DEFINE_MUTEX(first);
	static DEFINE_MUTEX(second);

	if (!strcmp(checker, "kasan"))
		read_past_a_table();
	if (!strcmp(checker, "lockdep")) {
		lock_both(&first, &second);
		lock_both(&second, &first);
	}
	return 0;
}
module_init(provoke);

MODULE_DESCRIPTION("Provokes a report from KASAN or lockdep");
MODULE_LICENSE("GPL");

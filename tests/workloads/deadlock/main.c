// SPDX-License-Identifier: GPL-2.0-or-later
/* The threads "debit" and "credit" each hold one mutex and wait for the other's. */
#include "../common.h"

static pthread_mutex_t ledger_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t journal_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t both_hold;

static void *take_both(void *is_debit)
{
	name_thread(is_debit ? "debit" : "credit");
	pthread_mutex_lock(is_debit ? &ledger_lock : &journal_lock);
	pthread_barrier_wait(&both_hold);
	pthread_mutex_lock(is_debit ? &journal_lock : &ledger_lock);
	return NULL;
}

int main(void)
{
	pthread_barrier_init(&both_hold, NULL, 3);
	start_thread(take_both, &ledger_lock);
	start_thread(take_both, NULL);
	pthread_barrier_wait(&both_hold);
	await_start(0);
	return 0;
}

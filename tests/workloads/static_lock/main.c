// SPDX-License-Identifier: GPL-2.0-or-later
/* The thread "holder" keeps a static mutex for good, and the thread "waiter" waits for it. */
#include "../common.h"

static struct {
	char before[16384]; /* so that the mutex lies beyond the pages that the file has */
	pthread_mutex_t mutex;
} accounts;

static void *wait_for_it(void *unused)
{
	name_thread("waiter");
	pthread_mutex_lock(&accounts.mutex);
	return NULL;
}

static void *hold_it(void *unused)
{
	name_thread("holder");
	pthread_mutex_lock(&accounts.mutex);
	start_thread(wait_for_it, NULL);
	await_start(0);
	exit(0);
}

int main(void)
{
	return pthread_join(start_thread(hold_it, NULL), NULL);
}

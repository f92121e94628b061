// SPDX-License-Identifier: GPL-2.0-or-later
/* Its main thread exits. The rest wait for a mutex, a connection and a line. It tells its port. */
#include "../common.h"

static pthread_mutex_t ledger;
static int listener;

static void *await_ledger(void *unused)
{
	name_thread("waiter");
	pthread_mutex_lock(&ledger);
	exit(1);
}

static void *await_client(void *unused)
{
	name_thread("acceptor");
	must(accept(listener, NULL, NULL));
	exit(1);
}

static void *keep_ledger(void *unused)
{
	name_thread("holder");
	pthread_mutex_lock(&ledger);
	start_thread(await_ledger, NULL);
	await_start(port_of(listener));
	exit(0);
}

int main(void)
{
	listener = bind_loopback(SOCK_STREAM);
	start_thread(await_client, NULL);
	start_thread(keep_ledger, NULL);
	pthread_exit(NULL);
}

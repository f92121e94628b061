// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A small TCP service, its load and its bad neighbours, for live scenarios.
 * Each prints a line when ready: a server, its port.
 *
 *   service NAME serve IDLE_THREADS spin US | lock [scan] | disk FILE | call PORT | nap | scan
 *   service NAME load PORT CONNECTIONS [THINK_MS]
 *   service NAME hog THREADS
 *   service NAME flood THREADS FILE
 *
 * SIGUSR1 starts or ends the trouble: a lock held long, naps, scans, hogging or flooding.
 */
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>

#include "../common.h"

#define BLOCK 4096
#define REQUEST_US 500
#define THINK_MS 10

static atomic_bool trouble;
static char **arguments;
static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;

static void await_trouble(void)
{
	while (!trouble)
		sleep_ms(20);
}

static bool exchange(int fd)
{
	char byte = 0;

	return write(fd, &byte, 1) == 1 && read(fd, &byte, 1) == 1;
}

static void write_block(int fd, off_t block)
{
	static const char zeros[BLOCK] __attribute__((aligned(BLOCK)));

	must(pwrite(fd, zeros, BLOCK, block * BLOCK));
}

static bool mode_is(const char *mode)
{
	return !strcmp(arguments[1], mode);
}

static __attribute__((noinline)) void scan_table(int ms)
{
	for (int64_t until_ns = now_ns() + ms * 1000000LL; now_ns() < until_ns;) {
		for (int row = 0; row < 100000; row++)
			__asm__ __volatile__("");
	}
}

static void handle_request(int resource)
{
	work_us(mode_is("spin") ? number(arguments[2]) : REQUEST_US);
	if (mode_is("lock")) {
		pthread_mutex_lock(&table_lock);
		pthread_mutex_unlock(&table_lock);
	} else if (mode_is("disk")) {
		write_block(resource, 0);
	} else if (mode_is("call")) {
		exchange(resource);
	} else if (mode_is("nap") && trouble) {
		sleep_ms(50);
	} else if (mode_is("scan") && trouble) {
		scan_table(80);
	}
}

static void *run_worker(void *argument)
{
	int fd = (int)(intptr_t)argument, resource = -1;
	char byte;

	name_thread("worker");
	if (mode_is("disk"))
		resource = must(open(arguments[2], O_WRONLY | O_DIRECT));
	if (mode_is("call"))
		resource = connect_loopback(SOCK_STREAM, number(arguments[2]));
	while (read(fd, &byte, 1) == 1) {
		handle_request(resource);
		if (write(fd, &byte, 1) != 1)
			break;
	}
	return NULL;
}

static void *run_compactor(void *unused)
{
	name_thread("compactor");
	for (;;) {
		await_trouble();
		pthread_mutex_lock(&table_lock);
		(arguments[2] ? scan_table : sleep_ms)(80);
		pthread_mutex_unlock(&table_lock);
		sleep_ms(20);
	}
	return NULL;
}

/* Like a real pool's, they wake now and then only to look around. */
static void *run_idler(void *unused)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	static pthread_cond_t work = PTHREAD_COND_INITIALIZER;

	name_thread("idler");
	pthread_mutex_lock(&lock);
	for (;;) {
		struct timespec until = { .tv_sec = time(NULL) + 2 + gettid() % 60,
					  .tv_nsec = gettid() % 97 * 10000000L };

		pthread_cond_timedwait(&work, &lock, &until);
	}
	return NULL;
}

static void *run_acceptor(void *argument)
{
	name_thread("acceptor");
	for (;;) {
		intptr_t fd = must(accept((int)(intptr_t)argument, NULL, NULL));

		start_thread(run_worker, (void *)fd);
	}
	return NULL;
}

static void *run_client(void *unused)
{
	int fd = connect_loopback(SOCK_STREAM, number(arguments[0]));

	while (exchange(fd))
		sleep_ms(arguments[2] ? number(arguments[2]) : THINK_MS);
	return NULL;
}

static void *run_hog(void *unused)
{
	for (;;)
		await_trouble();
	return NULL;
}

static void *run_flood(void *unused)
{
	int fd = must(open(arguments[1], O_WRONLY | O_DIRECT));

	for (off_t block = 0;; block += 2) {
		await_trouble();
		write_block(fd, 1000L * (1 + gettid() % 32) + block % 1000);
	}
	return NULL;
}

static void start_threads(void *(*run)(void *), const char *count)
{
	for (int i = 0; i < number(count); i++)
		start_thread(run, NULL);
}

static int start_role(const char *role)
{
	intptr_t listener;

	if (!strcmp(role, "load"))
		start_threads(run_client, arguments[1]);
	else if (!strcmp(role, "hog"))
		start_threads(run_hog, arguments[0]);
	else if (!strcmp(role, "flood"))
		start_threads(run_flood, arguments[0]);
	if (strcmp(role, "serve") != 0)
		return 0;
	listener = bind_loopback(SOCK_STREAM);
	start_threads(run_idler, arguments[0]);
	start_thread(run_acceptor, (void *)listener);
	if (mode_is("lock"))
		start_thread(run_compactor, NULL);
	return port_of((int)listener);
}

int main(int argc, char **argv)
{
	sigset_t toggle;

	if (argc < 4)
		errx(2, "see the top of the source for usage");
	name_thread(argv[1]);
	arguments = argv + 3;
	sigemptyset(&toggle);
	sigaddset(&toggle, SIGUSR1);
	sigprocmask(SIG_BLOCK, &toggle, NULL);
	printf("%d\n", start_role(argv[2]));
	fflush(stdout);
	for (;;) {
		if (sigwaitinfo(&toggle, NULL) > 0)
			trouble = !trouble;
	}
}

// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * wedged FILE: gets stuck holding its mmap lock, if the file system is frozen before it starts.
 * "faulter" writes to a mapping of the file, and "remapper" then changes that mapping. Two more
 * threads wait on futexes, about which only the process's memory and its map could tell.
 */
#include <fcntl.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "../common.h"

#define PAGE 4096
#define HEAD_START_MS 200

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void *wait_for_mutex(void *unused)
{
	name_thread("waiter");
	pthread_mutex_lock(&mutex);
	return NULL;
}

static void *wait_on_shared(void *word)
{
	name_thread("sharer");
	syscall(SYS_futex, word, FUTEX_WAIT, 0, NULL);
	return NULL;
}

static void *remap(void *page)
{
	name_thread("remapper");
	sleep_ms(HEAD_START_MS);
	mprotect(page, PAGE, PROT_READ);
	return NULL;
}

int main(int argc, char **argv)
{
	int fd = must(open(argv[argc - 1], O_RDWR | O_CREAT, 0600));
	char *page;

	must(ftruncate(fd, PAGE));
	page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	/* A fault that has to read the page would let go of the lock. */
	(void)*(volatile char *)page;
	pthread_mutex_lock(&mutex);
	start_thread(wait_for_mutex, NULL);
	start_thread(wait_on_shared,
		     mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
	await_start(0);
	start_thread(remap, page);
	name_thread("faulter");
	*(volatile char *)page = 1;
	pause();
	return 0;
}

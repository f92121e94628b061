// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * disk_user [direct DEVICE] [file FILE]: threads that write the raw device with O_DIRECT, and
 * sync and fault in the file. Prints as JSON lines what each did and measured.
 */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "../common.h"

#define BLOCK 4096L
#define WRITES 64 /* so many that waiting for a CPU before the first one does not matter */
#define SYNCS 12

static char buffer[8 * BLOCK] __attribute__((aligned(BLOCK)));

/* By the kernel's own count, since the last call. */
static long count_sleeps(void)
{
	static __thread long counted;
	struct rusage usage;
	long before = counted;

	must(getrusage(RUSAGE_THREAD, &usage));
	counted = usage.ru_nvcsw;
	return counted - before;
}

static void report(const char *name, long count, long sectors, int64_t waited_ns)
{
	printf("{\"case\": \"%s\", \"tid\": %d, \"count\": %ld, \"sectors\": %ld, "
	       "\"waited_ns\": %lld, \"sleeps\": %ld}\n",
	       name, gettid(), count, sectors, (long long)waited_ns, count_sleeps());
}

/* The time on the CPU is taken out: under emulation, submitting an I/O is slow. */
static void *write_directly(void *path)
{
	int fd = must(open(path, O_WRONLY | O_DIRECT));
	int64_t start_ns = now_ns() - clock_ns(CLOCK_THREAD_CPUTIME_ID);
	long bytes = 0;

	for (long i = 0; i < WRITES; i++)
		bytes += must(pwrite(fd, buffer, BLOCK * (1 + i % 8), (20000 + 16 * i) * BLOCK));
	report("direct", WRITES, bytes / 512,
	       now_ns() - clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns);
	return NULL;
}

static void *sync_file(void *path)
{
	int fd = must(open(path, O_WRONLY | O_CREAT, 0600));

	for (int i = 0; i < SYNCS; i++) {
		must(write(fd, buffer, sizeof(buffer)));
		must(fsync(fd));
	}
	posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
	report("sync", SYNCS, 0, 0);
	return NULL;
}

static void *fault_in(void *path)
{
	int fd = must(open(path, O_RDONLY));
	char *pages = mmap(NULL, SYNCS * sizeof(buffer), PROT_READ, MAP_SHARED, fd, 0);
	unsigned char resident[SYNCS * sizeof(buffer) / BLOCK];
	long missing = 0;

	/* The kernel may have kept some pages in spite of the advice. */
	must(mincore(pages, SYNCS * sizeof(buffer), resident));
	madvise(pages, SYNCS * sizeof(buffer), MADV_RANDOM);
	count_sleeps();
	for (size_t page = 0; page < sizeof(resident); page++) {
		missing += !(resident[page] & 1);
		(void)*(volatile char *)(pages + page * BLOCK);
	}
	report("fault", missing, missing * BLOCK / 512, 0);
	return NULL;
}

int main(int argc, char **argv)
{
	if (argc != 3 && argc != 5)
		errx(2, "usage: disk_user [direct DEVICE] [file FILE]");
	memset(buffer, 1, sizeof(buffer));
	await_start(0);
	for (int i = 1; i < argc; i += 2) {
		if (strcmp(argv[i], "direct") == 0) {
			pthread_join(start_thread(write_directly, argv[i + 1]), NULL);
		} else {
			pthread_join(start_thread(sync_file, argv[i + 1]), NULL);
			pthread_join(start_thread(fault_in, argv[i + 1]), NULL);
		}
	}
	return 0;
}

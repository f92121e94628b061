// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Runs and waits in functions of known names, once it has read a line.
 *
 *   coder split MS    so much CPU time, 70% of it in seventy() and 30% in shop::thirty()
 *   coder waits       prints each waiting function's time in nanoseconds, and its count
 *   coder jit MS      spins in anonymous memory, which a perf map names
 */
#include <sys/mman.h>

#include "../common.h"

#define APART __attribute__((noinline))
/* After a call, so that it is no jump. */
#define STAY() __asm__ __volatile__("" ::: "memory")
#define SPIN(turns)                                 \
	for (long left = (turns); left > 0; left--) \
	__asm__ __volatile__("" : "+r"(left))
#define ALIGNED __attribute__((aligned(4096)))
#define WAITS 8
#define DEPTH 12

static void thirty(long turns) __asm__("_ZN4shop6thirtyEl");

static APART ALIGNED void seventy(long turns)
{
	SPIN(7 * turns);
}

static APART ALIGNED void thirty(long turns)
{
	SPIN(3 * turns);
}

/* The turns vary, so that no sampling rate beats with them. */
static APART void split(int ms)
{
	int64_t until_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) + ms * 1000000LL;

	while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < until_ns) {
		long turns = 100000 + random() % 100000;

		seventy(turns);
		thirty(turns);
	}
}

/* A clock that stands while the main thread runs or queues for a CPU. */
static APART int64_t asleep_ns(void)
{
	FILE *file = fopen("/proc/self/schedstat", "r");
	long long queued_ns;

	if (!file || fscanf(file, "%*s %lld", &queued_ns) != 1)
		err(1, "schedstat");
	fclose(file);
	return now_ns() - clock_ns(CLOCK_THREAD_CPUTIME_ID) - queued_ns;
}

static APART int64_t nap(int ms)
{
	int64_t began_ns = asleep_ns();

	sleep_ms(ms);
	return asleep_ns() - began_ns;
}

/* These two have the same depth, so only a return address tells their stacks apart. */
static APART int64_t await_order(void)
{
	return nap(40) + 1;
}

static APART int64_t await_payment(void)
{
	return nap(80) + 1;
}

/* Longer than an interval. */
static APART int64_t await_delivery(void)
{
	return nap(700) + 1;
}

/* Further than a copy of the stack reaches. */
static APART int64_t descend(int depth) /* NOLINT(misc-no-recursion) */
{
	volatile char room[1024] = { 0 };
	int64_t ns = depth ? descend(depth - 1) : nap(100);

	return ns + room[0];
}

static APART void *sleep_from_the_start(void *unused)
{
	name_thread("sleeper");
	pause();
	STAY();
	return NULL;
}

static APART void wait_in_turn(void)
{
	int64_t order_ns = 0, payment_ns = 0;

	for (int i = 0; i < WAITS; i++) {
		order_ns += await_order();
		payment_ns += await_payment();
	}
	printf("await_order %lld %d\n", (long long)order_ns, WAITS);
	printf("await_payment %lld %d\n", (long long)payment_ns, WAITS);
	printf("await_delivery %lld 1\n", (long long)await_delivery());
	printf("descend %lld 1\n", (long long)descend(DEPTH));
}

/* A copy of seventy(), which refers to nothing outside itself. */
static APART void run_compiled(int ms)
{
	int64_t until_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) + ms * 1000000LL;
	char *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char path[64];
	FILE *map;

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	map = fopen(path, "wx");
	if (code == MAP_FAILED || !map)
		err(1, "%s", path);
	memcpy(code, (const void *)seventy, 256);
	__builtin___clear_cache(code, code + 256);
	fprintf(map, "%lx 100 Lshop/Cart;::total\n", (unsigned long)code);
	fclose(map);
	while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < until_ns)
		((void (*)(long))code)(100000);
	unlink(path);
}

int main(int argc, char **argv)
{
	if (argc < 2)
		errx(2, "see the top of the source for usage");
	start_thread(sleep_from_the_start, NULL);
	await_start(0);
	if (!strcmp(argv[1], "split"))
		split(number(argv[2]));
	else if (!strcmp(argv[1], "jit"))
		run_compiled(number(argv[2]));
	else
		wait_in_turn();
	return 0;
}

// SPDX-License-Identifier: GPL-2.0-or-later
/* Calls functions of known counts, sizes and times, in each of the ways that could upset a probe. */
#include <setjmp.h>

#include "../common.h"

#define ROUNDS 200
#define DEPTH 40
#define NAPS 4
#define NAP_US 60000

#ifdef __clang__
#define PROBED __attribute__((noinline))
#else
#define PROBED __attribute__((noipa))
#endif

static jmp_buf escape;
static volatile long sink;

PROBED static long sized(const void *unused, long bytes)
{
	return sink += bytes;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
PROBED static long recurse(long depth)
{
	return depth ? recurse(depth - 1) ^ sink : 0;
}

PROBED static void jump_out(void)
{
	longjmp(escape, 1);
}

PROBED static void catch_jump(void)
{
	if (!setjmp(escape))
		jump_out();
	sink++;
}

PROBED static void *leave_thread(void *unused)
{
	pthread_exit(NULL);
}

/* The array gives it a stack protector. */
PROBED static long nap(void)
{
	volatile char room[64] = { 0 };

	usleep(NAP_US);
	return room[sink & 63];
}

PROBED static long hidden_nap(void)
{
	usleep(NAP_US);
	return sink;
}

PROBED static long tail_caller(void)
{
	return hidden_nap();
}

static double seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static double time_naps(long (*function)(void))
{
	double began = seconds();

	for (int i = 0; i < NAPS; i++)
		function();
	return seconds() - began;
}

static void *work(void *unused)
{
	for (int round = 0; round < ROUNDS; round++)
		sized(NULL, round);
	return NULL;
}

int main(int argc, char **argv)
{
	double nap_s, tail_s;

	if (argc < 2)
		await_start(0);
	work(NULL);
	pthread_join(start_thread(work, NULL), NULL);
	recurse(DEPTH - 1);
	for (int i = 0; i < ROUNDS; i++)
		catch_jump();
	pthread_join(start_thread(leave_thread, NULL), NULL);
	nap_s = time_naps(nap);
	tail_s = time_naps(tail_caller);
	printf("{\"counts\": {\"sized\": %d, \"recurse\": %d, \"jump_out\": %d, \"catch_jump\": %d, "
	       "\"leave_thread\": 1, \"nap\": %d, \"tail_caller\": %d}, \"bytes\": %d, "
	       "\"seconds\": {\"nap\": %f, \"tail_caller\": %f}}\n",
	       2 * ROUNDS, DEPTH, ROUNDS, ROUNDS, NAPS, NAPS, ROUNDS * (ROUNDS - 1), nap_s, tail_s);
	return 0;
}

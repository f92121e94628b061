// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Threads that share the CPU that they start on, running a few milliseconds at a
 * time. Each ends by printing its tid, its lifetime and its /proc schedstat.
 */
#include <sched.h>

#include "../common.h"

#define THREADS 3
#define BURSTS 100
#define BURST_US 5000

static void *run(void *born_ns)
{
	char path[64], text[128] = "";
	FILE *file;

	name_thread("sharer");
	snprintf(path, sizeof(path), "/proc/self/task/%d/schedstat", gettid());
	file = fopen(path, "r");
	for (int i = 0; i < BURSTS; i++) {
		work_us(BURST_US);
		usleep(500);
	}
	if (file && fgets(text, sizeof(text), file))
		printf("%d %lld %s", gettid(), (long long)(now_ns() - *(int64_t *)born_ns), text);
	if (file)
		fclose(file);
	return NULL;
}

int main(void)
{
	pthread_t threads[THREADS];
	int64_t born_ns[THREADS];
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	must(sched_setaffinity(0, sizeof(one), &one));
	await_start(0);
	for (int i = 0; i < THREADS; i++) {
		born_ns[i] = now_ns();
		threads[i] = start_thread(run, &born_ns[i]);
	}
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	return 0;
}

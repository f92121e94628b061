// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Waits in every way that snag knows, all at once, and prints as JSON lines what
 * each thread measured itself. With arguments, only the cases that they name.
 */
#include <stdatomic.h>
#include <sys/resource.h>

#include "wait_case.h"

#define ROUNDS 4
#define MAX_CASES 64
#define MAX_DESCRIPTORS 512
/* Between the cases' starts, so that their wake-ups do not queue for the CPUs. */
#define STAGGER_MS 4
/* Some sixty threads poll. Any faster, and they would keep an emulated guest's CPUs busy. */
#define POLL_MS 40

struct trial {
	const struct wait_case *of;
	struct fixture fixture;
	bool supported;
	atomic_int armed, announced, finished; /* rounds */
	volatile int64_t waking_ns; /* the wake-up itself orders it */
	int64_t asleep_ns; /* from each call to its waker's, or to its return, less any queueing */
	long sleeps; /* in the calls, by the kernel's count */
	bool returned_early; /* before its waker acted, as when a TCP timer makes room */
	pthread_t waiter, waker;
};

/* The timer case counts its sleeps, so it alone never polls. */
static void await_round(const atomic_int *reached, int round)
{
	while (*reached < round)
		sleep_ms(POLL_MS);
}

static long count_sleeps(void)
{
	struct rusage usage;

	must(getrusage(RUSAGE_THREAD, &usage));
	return usage.ru_nvcsw;
}

static void *run_waiter(void *argument)
{
	struct trial *trial = argument;

	name_thread(trial->of->name);
	trial->fixture.waiter_tid = gettid();
	for (int round = 1; round <= ROUNDS; round++) {
		int64_t start_ns;

		if (trial->of->wake)
			await_round(&trial->armed, round);
		if (trial->of->before_wait)
			trial->of->before_wait(&trial->fixture);
		trial->announced = round;
		trial->sleeps -= count_sleeps();
		start_ns = trial->of->wake ? now_ns() : unqueued_ns();
		trial->of->wait(&trial->fixture);
		trial->asleep_ns += (trial->of->wake ? trial->waking_ns : unqueued_ns()) - start_ns;
		trial->sleeps += count_sleeps();
		trial->returned_early |= trial->of->wake && trial->waking_ns < start_ns;
		trial->finished = round;
	}
	return NULL;
}

static void *run_waker(void *argument)
{
	struct trial *trial = argument;

	name_thread("waker");
	trial->fixture.waker_tid = gettid();
	for (int round = 1; round <= ROUNDS; round++) {
		if (trial->of->before_wake)
			trial->of->before_wake(&trial->fixture);
		trial->armed = round;
		await_round(&trial->announced, round);
		sleep_ms(PAUSE_MS);
		trial->waking_ns = now_ns();
		trial->of->wake(&trial->fixture);
		await_round(&trial->finished, round);
	}
	return NULL;
}

static bool is_wanted(const char *name, char **names)
{
	for (char **each = names; *each; each++) {
		if (!strcmp(*each, name))
			return true;
	}
	return !*names;
}

static void print_trial(const struct trial *trial)
{
	printf("{\"case\": \"%s\", \"supported\": %s, \"tid\": %d, \"waker_tid\": %d, "
	       "\"rounds\": %d, \"asleep_ns\": %lld, \"sleeps\": %ld, "
	       "\"returned_early\": %s, \"resource\": \"%s\"}\n",
	       trial->of->name, trial->supported ? "true" : "false", trial->fixture.waiter_tid,
	       trial->fixture.waker_tid, ROUNDS, (long long)trial->asleep_ns, trial->sleeps,
	       trial->returned_early ? "true" : "false", trial->fixture.resource);
}

/* To join each in turn could be more different waits in one interval than the sensor keeps. */
static void await_end(pthread_t thread)
{
	while (pthread_tryjoin_np(thread, NULL))
		usleep(50000);
}

/* Once there are threads, growing the table takes an RCU grace period, which may delay a waker. */
static void grow_descriptor_table(void)
{
	close(must(dup2(STDIN_FILENO, MAX_DESCRIPTORS - 1)));
}

int main(int argc, char **argv)
{
	const struct wait_case *const lists[] = { futex_cases, stream_cases, kernel_cases };
	static struct trial trials[MAX_CASES];
	struct trial *end = trials;

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		for (const struct wait_case *each = lists[i]; each->name; each++) {
			if (!is_wanted(each->name, argv + 1))
				continue;
			end->of = each;
			end->supported = !each->set_up || each->set_up(&end->fixture);
			end++;
		}
	}
	grow_descriptor_table();
	await_start(0);
	for (struct trial *trial = trials; trial < end; trial++) {
		if (trial->supported)
			trial->waiter = start_thread(run_waiter, trial);
		if (trial->supported && trial->of->wake)
			trial->waker = start_thread(run_waker, trial);
		sleep_ms(STAGGER_MS);
	}
	for (struct trial *trial = trials; trial < end; trial++) {
		if (trial->supported)
			await_end(trial->waiter);
		if (trial->supported && trial->of->wake)
			await_end(trial->waker);
	}
	for (struct trial *trial = trials; trial < end; trial++)
		print_trial(trial);
	return 0;
}

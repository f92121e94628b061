// SPDX-License-Identifier: GPL-2.0-or-later
#include "path.h"

#include <math.h>

#include "store/words.h"

#define MAX_HOPS 16
/* The path goes on if the holders' own stall explains this much of the delay. */
#define EXPLAINED_SHARE 0.5
/* A victim or a holder with less than this share of the foremost one's is left out. */
#define TOKEN_SHARE 0.1
#define CROWD 8

/* Who suffered a stall. */
struct victims {
	int threads, processes;
	uint32_t worst;
	double worst_delay;
	double worst_share; /* of the part of the period in which that thread lived */
};

static double time_alive(const struct comparison *periods, const struct thread *thread)
{
	double alive = 0;

	arr_each(id, thread->series) {
		if (key_of(periods->model, *id)->type <= SERIES_WAIT)
			alive += periods->during[*id].amount;
	}
	return alive;
}

static struct victims victims_of(const struct comparison *periods, const struct stall *stall)
{
	const struct model *model = periods->model;
	AUTO_FREE double *delays = xcalloc(arrlenu(model->threads), sizeof(*delays));
	struct victims victims = { 0 };
	struct {
		int key;
	} *pids = NULL;

	arr_each(id, stall->series)
		delays[key_of(model, *id)->thread] += added_amount(periods, *id);
	for (uint32_t i = 0; i < arrlenu(model->threads); i++) {
		if (delays[i] > victims.worst_delay) {
			victims.worst = i;
			victims.worst_delay = delays[i];
		}
	}
	for (uint32_t i = 0; i < arrlenu(model->threads); i++) {
		if (delays[i] > TOKEN_SHARE * victims.worst_delay) {
			victims.threads++;
			hm_entry(pids, model->threads[i].pid);
		}
	}
	victims.worst_share = victims.worst_delay;
	if (model->threads[victims.worst].end_tick < arrlenu(model->ticks))
		victims.worst_share /= time_alive(periods, &model->threads[victims.worst]);
	victims.processes = (int)hmlen(pids);
	hmfree(pids);
	return victims;
}

static char *describe_victims(const struct thread *worst, const struct victims *victims)
{
	AUTO_FREE char *process = thread_label(worst, true);

	if (victims->threads <= 1)
		return thread_label(worst, false);
	if (victims->processes == 1)
		return format("%d threads of %s", victims->threads, process);
	return format("%s and %d more process%s", process, victims->processes - 1,
		      victims->processes > 2 ? "es" : "");
}

static double mean_s(const struct model *model, const struct rate *rate)
{
	return rate->count > 0 && !model->sampled ? rate->amount / rate->count : NAN;
}

static struct hop hop_of(const struct comparison *periods, const struct stall *stall,
			 const struct victims *victims)
{
	const struct series_key *key = key_of(periods->model, stall->series[0]);
	const struct thread *worst = &periods->model->threads[victims->worst];

	return (struct hop){
		.who = describe_victims(worst, victims),
		.thread = worst,
		.threads = victims->threads,
		.kind = key->type == SERIES_RUNQUEUE ? "cpu" : kind_words.words[key->kind],
		.resource = stall->cause->describe(periods, stall),
		.before = stall->before.amount,
		.during = stall->during.amount,
		.mean_before_s = mean_s(periods->model, &stall->before),
		.mean_during_s = mean_s(periods->model, &stall->during),
	};
}

/* The stalls that led to this one, so that a cycle ends. */
struct trail {
	const struct stall *stall;
	const struct trail *earlier;
};

static bool on_trail(const struct trail *trail, const struct stall *stall)
{
	for (; trail; trail = trail->earlier) {
		if (trail->stall->cause == stall->cause &&
		    trail->stall->resource == stall->resource)
			return true;
	}
	return false;
}

/* The threads behind a stall. */
struct holders {
	struct culprit *culprits;
	int threads;
	struct stall *stalls;
};

static struct holders holders_of(const struct comparison *periods, const struct stall *stall)
{
	const struct model *model = periods->model;
	size_t count = arrlenu(model->threads);
	AUTO_FREE double *weights = xcalloc(count, sizeof(*weights));
	AUTO_FREE bool *flags = xcalloc(count, sizeof(*flags));
	struct holders holders = { 0 };
	double most = 0;

	stall->cause->weigh_holders(periods, stall, weights);
	for (size_t i = 1; i < count; i++)
		most = fmax(most, weights[i]);
	for (size_t i = 1; i < count; i++) {
		flags[i] = weights[i] > TOKEN_SHARE * most;
		holders.threads += flags[i];
		weights[i] *= flags[i];
	}
	/* Where each request has a thread of its own, no one thread is the story. */
	rank_culprits(model, weights, holders.threads > CROWD && !stall->cause->exclusive, 0,
		      &holders.culprits);
	holders.stalls = gather_stalls(periods, flags);
	return holders;
}

static void conclude(const struct comparison *periods, const struct stall *stall,
		     const struct holders *holders, struct finding *finding)
{
	char *activity = NULL;

	arr_each(culprit, holders->culprits)
		arrput(finding->culprits, *culprit);
	if (holders->culprits && holders->threads <= CROWD)
		activity = describe_activity(periods, holders->culprits[0].thread);
	finding->resource = xstrdup(arrlast(finding->path).resource);
	stall->cause->conclude(periods, stall, finding);
	if (activity)
		arrput(finding->evidence, activity);
}

/* The holders' largest stall, if it explains the delay. Many victims can wait out one holder. */
static const struct stall *next_stall(const struct trail *trail, const struct victims *victims,
				      const struct holders *holders)
{
	const struct stall *stall = trail->stall;
	int at_once = stall->cause->exclusive ? 1 : holders->threads;
	double delay = fmin(stall->added, victims->worst_share * at_once);

	arr_each(candidate, holders->stalls) {
		if (!on_trail(trail, candidate))
			return candidate->added >= EXPLAINED_SHARE * delay ? candidate : NULL;
	}
	return NULL;
}

/* Takes a finding back to one of its hops, keeping what lay beyond as a line of evidence. */
static char *retreat(struct finding *finding, ptrdiff_t hops)
{
	const struct hop *last = &arrlast(finding->path);
	char *beyond = format("%s waited in turn for %s", last->who, last->resource);
	struct finding kept = { .window = finding->window,
				.share = finding->share,
				.lost_s = finding->lost_s };

	for (ptrdiff_t i = 0; i < hops; i++) {
		arrput(kept.path, finding->path[0]);
		arrdel(finding->path, 0);
	}
	finding_free(finding);
	*finding = kept;
	return beyond;
}

/* Recurses at most MAX_HOPS deep. A path that leads to no cause ends at the last one that it had. */
static void follow(const struct comparison *periods, const struct trail *trail,
		   struct finding *finding)
{
	const struct stall *stall = trail->stall;
	struct victims victims = victims_of(periods, stall);
	struct trail next = { .earlier = trail };
	ptrdiff_t hops = arrlen(finding->path) + 1;
	struct holders holders = { 0 };
	char *beyond;

	arrput(finding->path, hop_of(periods, stall, &victims));
	if (stall->cause->weigh_holders && hops < MAX_HOPS)
		holders = holders_of(periods, stall);
	next.stall = next_stall(trail, &victims, &holders);
	if (next.stall)
		follow(periods, &next, finding);
	if (!finding->cause) {
		beyond = next.stall ? retreat(finding, hops) : NULL;
		conclude(periods, stall, &holders, finding);
		if (beyond)
			arrput(finding->evidence, beyond);
	}
	arrfree(holders.culprits);
	stalls_free(holders.stalls);
}

void follow_stall(const struct comparison *periods, const struct stall *stall,
		  struct finding *finding)
{
	struct trail trail = { .stall = stall };

	follow(periods, &trail, finding);
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "path.h"

#include <math.h>

#include "store/words.h"

#define MAX_HOPS 16
/* The path goes on if the holders' own stall explains this much of the delay. */
#define EXPLAINED_SHARE 0.5
/* A victim or a holder with less than this share of the foremost one's is left out. */
#define TOKEN_SHARE 0.1

/* Who suffered a stall. */
struct victims {
	int threads, processes;
	uint32_t worst;
	double worst_delay;
};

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

/* Ranks the holders as the finding's culprits, and gives their stalls. */
static struct stall *holders_stalls(const struct comparison *periods, const struct stall *stall,
				    struct finding *finding, int *holders)
{
	const struct model *model = periods->model;
	size_t count = arrlenu(model->threads);
	AUTO_FREE double *weights = xcalloc(count, sizeof(*weights));
	AUTO_FREE bool *flags = xcalloc(count, sizeof(*flags));

	stall->cause->weigh_holders(periods, stall, weights);
	rank_culprits(model, weights, false, 0, &finding->culprits);
	while (arrlen(finding->culprits) > 1 &&
	       arrlast(finding->culprits).share < TOKEN_SHARE * finding->culprits[0].share)
		(void)arrpop(finding->culprits);
	for (size_t i = 1; finding->culprits && i < count; i++) {
		flags[i] = weights[i] >=
			   TOKEN_SHARE * weights[finding->culprits[0].thread - model->threads];
		*holders += flags[i];
	}
	return gather_stalls(periods, flags);
}

static void conclude(const struct comparison *periods, const struct stall *stall,
		     struct finding *finding)
{
	char *activity =
		finding->culprits ? describe_activity(periods, finding->culprits[0].thread) : NULL;

	finding->resource = xstrdup(arrlast(finding->path).resource);
	stall->cause->conclude(periods, stall, finding);
	if (activity)
		arrput(finding->evidence, activity);
}

/* Many victims can wait out one holder's delay at the same time. */
static double delay_to_explain(const struct stall *stall, const struct victims *victims,
			       int holders)
{
	return fmin(stall->added, victims->worst_delay * (stall->cause->exclusive ? 1 : holders));
}

/* Recurses at most MAX_HOPS deep. */
static void follow(const struct comparison *periods, const struct trail *trail,
		   struct finding *finding)
{
	const struct stall *stall = trail->stall;
	struct victims victims = victims_of(periods, stall);
	struct trail next = { .earlier = trail };
	struct stall *upstream = NULL;
	int holders = 0;

	arrput(finding->path, hop_of(periods, stall, &victims));
	if (stall->cause->weigh_holders)
		upstream = holders_stalls(periods, stall, finding, &holders);
	arr_each(candidate, upstream) {
		if (!next.stall && !on_trail(trail, candidate))
			next.stall = candidate;
	}
	if (next.stall && arrlen(finding->path) < MAX_HOPS &&
	    next.stall->added >= EXPLAINED_SHARE * delay_to_explain(stall, &victims, holders)) {
		arrfree(finding->culprits);
		follow(periods, &next, finding);
	} else {
		conclude(periods, stall, finding);
	}
	stalls_free(upstream);
}

void follow_stall(const struct comparison *periods, const struct stall *stall,
		  struct finding *finding)
{
	struct trail trail = { .stall = stall };

	follow(periods, &trail, finding);
}

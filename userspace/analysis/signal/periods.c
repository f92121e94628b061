// SPDX-License-Identifier: GPL-2.0-or-later
#include "periods.h"

#include <math.h>

#include "util/statistics.h"
#include "level_shift.h"
#include "steps.h"
#include "tails.h"

#define MATERIAL_SLOWDOWN 1.4
/* Queues grow faster than the load well within capacity, so more is asked of a busier interval. */
#define MOST_FOR_LOAD 1.3
/* A slow interval stands out from the usual by this many times the noise. */
#define NOISE_MARGIN 2.5
/* A spike with this much added delay is worth a mention, though it is too brief to judge. */
#define SPIKE_DELAY 0.5
#define REFINEMENTS 3
/* Of a period's mean added time. A lesser blip before or after it is no part of it. */
#define BLIP_SHARE 0.1

static const struct sensitivity {
	double slowdown;
	/* An interval must add one of these: in all each second, or to each unit of work. */
	double added_per_s, added_each;
	size_t intervals, gap;
	/* The slowdown less one, times its seconds: twice as slow for 3 s, or 1.5 times for 6 s. */
	double excess_s;
	bool follows_load;
} sensitivities[NR_SIGNAL_KINDS] = {
	/* Caches and sleep states alone move a response time by a tenth of a millisecond. */
	[SIGNAL_REQUESTS] = { 1.3, 0.2, 0.0002, MIN_SLOW_INTERVALS, 3, 2.5, true },
	/* The user's own figure is evidence enough for a shorter period. */
	[SIGNAL_KPI] = { MATERIAL_SLOWDOWN, 0, 0, 2, 2, 0, false },
	[SIGNAL_STALLS] = { MATERIAL_SLOWDOWN, MATERIAL_DELAY, INFINITY, MIN_SLOW_INTERVALS, 2, 0,
			    true },
	[SIGNAL_STEAL] = { MATERIAL_SLOWDOWN, MATERIAL_DELAY, INFINITY, MIN_SLOW_INTERVALS, 2, 0,
			   false },
	[SIGNAL_STEPS] = { SLOW_STEP, 0, 0, MIN_SLOW_INTERVALS, 2, 0, false },
};

struct usual {
	double level, noise, work;
	double p99_s; /* NAN for a signal without histograms */
};

struct search {
	const struct signal *signal, *normal;
	const struct sensitivity *sensitivity;
	const struct period_choice *choice;
	uint32_t intervals;
	struct usual usual;
	bool *slow; /* for each interval */
	struct periods periods;
};

double material_slowdown(double load)
{
	return MATERIAL_SLOWDOWN * fmin(sqrt(fmax(load, 1)), MOST_FOR_LOAD);
}

static bool baseline_is_found(const struct search *search)
{
	return search->normal == search->signal && !search->choice->baseline;
}

static double added_time(const struct signal_point *point, const struct usual *usual)
{
	return point->time - usual->level * point->work;
}

/* A server that has less to do is slower too, since its caches are cold and its CPUs asleep. */
static double slowdown_needed(const struct search *search, const struct signal_point *point)
{
	const struct usual *usual = &search->usual;
	double load = point->work / usual->work;

	if (search->signal->service)
		load = fmax(load, usual->level * usual->work / point->time);
	return (search->signal->slowdown ?: search->sensitivity->slowdown) *
	       (search->sensitivity->follows_load && usual->work ?
			material_slowdown(load) / MATERIAL_SLOWDOWN :
			1);
}

static bool is_slow(const struct search *search, const struct signal_point *point, double noise)
{
	const struct sensitivity *sensitivity = search->sensitivity;
	double added = added_time(point, &search->usual);

	return point->is_known && added > NOISE_MARGIN * noise * point->work &&
	       added >= fmin(sensitivity->added_per_s,
			     sensitivity->added_each * (point->work ?: 1)) &&
	       point->time >= slowdown_needed(search, point) * search->usual.level * point->work;
}

static struct usual usual_of(const struct signal *normal, const bool *baseline, double fraction)
{
	AUTO_ARRAY double *values = NULL, *work = NULL;

	for (size_t i = 0; i < arrlenu(normal->model->intervals); i++) {
		if (baseline[i]) {
			arrput(values, point_value(&normal->points[i]));
			arrput(work, normal->points[i].work);
		}
	}
	return (struct usual){ quantile_of(values, fraction), noise_of(values),
			       quantile_of(work, 0.5), NAN };
}

/* Of the intervals whose mean is not slow, or the stalls that are sought would raise it. */
static double usual_p99_s(const struct search *search)
{
	const struct signal *normal = search->normal;
	struct histogram calm = { 0 };

	for (uint32_t i = 0; i < arrlenu(normal->model->intervals); i++) {
		if (search->periods.baseline[i] && !(baseline_is_found(search) && search->slow[i]))
			histogram_add(&calm, normal, i, false);
	}
	return histogram_quantile_s(&calm, 0.99);
}

static void flag_slow(struct search *search)
{
	const struct signal *signal = search->signal;

	for (uint32_t i = 0; i < search->intervals; i++)
		search->slow[i] = is_slow(search, &signal->points[i], search->usual.noise);
	if (!signal->service)
		return;
	search->usual.p99_s = usual_p99_s(search);
	for (uint32_t i = 0; i < search->intervals; i++)
		search->slow[i] |=
			signal->points[i].is_known &&
			has_slow_tail(signal, i, search->usual.p99_s, search->usual.level);
}

bool *flag_period(const struct model *model, const struct period *period)
{
	bool *intervals = flag_intervals(model, period->stalls ? (struct interval_range){ 0 } :
								 period->window);

	arr_each(interval, period->stalls)
		intervals[*interval] = true;
	return intervals;
}

/* Gives how many intervals are normal. */
static size_t flag_baseline(struct search *search)
{
	const struct interval_range *given = search->choice->baseline;
	bool *baseline = search->periods.baseline;
	size_t intervals = arrlenu(search->normal->model->intervals), count = 0;

	for (size_t i = 0; i < intervals; i++) {
		const struct signal_point *point = &search->normal->points[i];

		baseline[i] = given ? point->is_known && i >= given->first && i < given->end :
				      point->may_be_normal;
	}
	arr_each(period, search->periods.slow) {
		AUTO_FREE bool *slow = baseline_is_found(search) ?
					       flag_period(search->signal->model, period) :
					       NULL;

		for (size_t i = 0; slow && i < intervals; i++)
			baseline[i] &= !slow[i];
	}
	for (size_t i = 0; i < intervals; i++)
		count += baseline[i];
	return count;
}

/* Counts the stretches of slow intervals, and sees whether they come at a steady pace. */
static void find_rhythm(const struct search *search, const bool *slow, struct period *period)
{
	const struct interval *intervals = search->signal->model->intervals;
	AUTO_ARRAY double *starts_s = NULL;
	double every_s;

	for (uint32_t i = period->window.first; i < period->window.end; i++) {
		if (slow[i] && (i == period->window.first || !slow[i - 1]))
			arrput(starts_s, intervals[i].start_s);
	}
	period->count = (int)arrlen(starts_s);
	if (period->count < MIN_SLOW_INTERVALS)
		return;
	every_s = (arrlast(starts_s) - *starts_s) / (period->count - 1);
	for (int i = 1; i < period->count; i++) {
		if (fabs(starts_s[i] - starts_s[i - 1] - every_s) >
		    fmax(intervals->span_s, every_s / 10))
			return;
	}
	/* Any slow tail leaves gaps, which at one or two intervals look regular enough. */
	period->every_s = period->stalls || every_s > 2.5 * intervals->span_s ? every_s : 0;
}

static void add_period(struct search *search, struct period period)
{
	const struct model *model = search->signal->model;
	AUTO_FREE bool *intervals = flag_period(model, &period);

	for (uint32_t i = period.window.first; i < period.window.end; i++)
		period.harm += intervals[i] ?
				       added_time(&search->signal->points[i], &search->usual) *
					       model->intervals[i].span_s :
				       0;
	find_rhythm(search, period.stalls ? intervals : search->slow, &period);
	arrput(search->periods.slow, period);
}

/* The intervals were picked for being slow, so as a whole they must be more than bad luck. */
static bool requests_were_slow(const struct search *search, struct interval_range window)
{
	const struct signal *signal = search->signal, *normal = search->normal;
	AUTO_FREE bool *inside = flag_intervals(signal->model, window),
		       *outside = per_interval(normal->model, bool);
	struct signal_point mean = signal_mean(signal, inside);
	double excess_s =
		(point_value(&mean) / search->usual.level - 1) * length_s(signal->model, window);
	struct histogram before, during = histogram_in(signal, inside, false);
	bool has_hung = false;

	for (size_t i = 0; i < arrlenu(normal->model->intervals); i++)
		outside[i] = search->periods.baseline[i] && !(normal == signal && inside[i]) &&
			     stall_in(normal, i, search->usual.p99_s) != STALL_OF_MANY;
	for (uint32_t i = window.first; i < window.end; i++)
		has_hung |= signal->points[i].is_known && !signal->points[i].work &&
			    search->usual.work > MIN_SLOW_INTERVALS;
	before = histogram_in(normal, outside, false);
	if (!has_hung && during.total && !is_beyond_chance(&before, &during))
		return false;
	return (is_slow(search, &mean, 0) &&
		(excess_s >= search->sensitivity->excess_s || search->choice->window)) ||
	       (tail_has_grown(&before, &during, search->usual.level) &&
		excess_s >= search->sensitivity->excess_s / 2);
}

static bool is_blip(const struct search *search, uint32_t interval, double mean_added)
{
	return !search->slow[interval] || added_time(&search->signal->points[interval],
						     &search->usual) < BLIP_SHARE * mean_added;
}

/* A blip with no gap after it is how a gradual slowdown begins. */
static struct interval_range without_blips(const struct search *search, struct interval_range run)
{
	AUTO_FREE bool *intervals = flag_intervals(search->signal->model, run);
	struct signal_point mean = signal_mean(search->signal, intervals);
	double added = added_time(&mean, &search->usual);
	struct interval_range kept = run;

	for (uint32_t i = run.first; i < run.end - 1 && is_blip(search, i, added); i++)
		kept.first = search->slow[i] ? kept.first : i + 1;
	for (uint32_t i = run.end - 1; i > kept.first && is_blip(search, i, added); i--)
		kept.end = search->slow[i] ? kept.end : i;
	return kept;
}

static void end_run(struct search *search, struct interval_range run, size_t slow_intervals)
{
	if (slow_intervals && search->signal->service) {
		run = without_blips(search, run);
		slow_intervals = 0;
		for (uint32_t i = run.first; i < run.end; i++)
			slow_intervals += search->slow[i];
	}
	if (slow_intervals >= search->sensitivity->intervals &&
	    (!search->signal->service || requests_were_slow(search, run)))
		add_period(search, (struct period){ .window = run });
}

/* An interval without requests says nothing, and so is no gap. */
static void find_runs(struct search *search)
{
	struct interval_range run = { 0 };
	size_t slow_intervals = 0, gap = 0;

	for (uint32_t i = 0; i < search->intervals; i++) {
		if (search->slow[i]) {
			run.first = slow_intervals++ ? run.first : i;
			run.end = i + 1;
			gap = 0;
			continue;
		}
		gap += search->signal->points[i].is_known || !search->signal->service;
		if (gap > search->sensitivity->gap) {
			end_run(search, run, slow_intervals);
			slow_intervals = 0;
		}
	}
	end_run(search, run, slow_intervals);
}

/* A request that ends a stall has been in flight in the slow intervals before. */
static uint32_t *stalled_intervals(const struct search *search, enum stall_size least)
{
	AUTO_FREE bool *is_stalled = per_interval(search->signal->model, bool);
	uint32_t *stalls = NULL;

	for (uint32_t i = search->intervals; i--;) {
		const struct signal_point *point = &search->signal->points[i];
		bool is_open =
			i + 1 >= search->intervals -
					 !search->signal->points[search->intervals - 1].is_known &&
			!point->work && search->usual.work > MIN_SLOW_INTERVALS;

		is_stalled[i] = search->slow[i] &&
				(is_stalled[i + 1] || is_open ||
				 stall_in(search->signal, i, search->usual.p99_s) >= least);
		arr_each(period, search->periods.slow)
			is_stalled[i] &= i < period->window.first || i >= period->window.end;
	}
	for (uint32_t i = 0; i < search->intervals; i++) {
		if (is_stalled[i])
			arrput(stalls, i);
	}
	return stalls;
}

static struct period period_of_stalls(const struct search *search, enum stall_size least)
{
	struct period period = { .stalls = stalled_intervals(search, least) };
	AUTO_FREE bool *intervals = NULL;

	if (!period.stalls)
		return period;
	period.window = (struct interval_range){ *period.stalls, arrlast(period.stalls) + 1 };
	intervals = flag_period(search->signal->model, &period);
	find_rhythm(search, intervals, &period);
	return period;
}

/* Lone slow requests that come often and at random are part of the service's usual mix. */
static void find_stalls(struct search *search)
{
	struct period all = period_of_stalls(search, STALL_OF_ONE), one = { 0 };

	if (all.count >= MIN_SLOW_INTERVALS && !all.every_s) {
		arrfree(all.stalls);
		all = period_of_stalls(search, STALL_OF_MANY);
	}
	if (all.count >= MIN_SLOW_INTERVALS) {
		add_period(search, all);
		return;
	}
	arr_each(interval, all.stalls) {
		arrput(one.stalls, *interval);
		if (interval < &arrlast(all.stalls) && interval[1] == *interval + 1)
			continue;
		one.window = (struct interval_range){ *one.stalls, *interval + 1 };
		add_period(search, one);
		one.stalls = NULL;
	}
	arrfree(all.stalls);
}

static void drop_periods(struct periods *periods, ptrdiff_t kept)
{
	while (arrlen(periods->slow) > kept) {
		arrfree(arrlast(periods->slow).stalls);
		(void)arrpop(periods->slow);
	}
	if (!kept)
		arrfree(periods->slow);
}

static void search_once(struct search *search, double fraction)
{
	search->usual = usual_of(search->normal, search->periods.baseline, fraction);
	/* Slow intervals scatter more, and may be most of those in the first round. */
	if (fraction < 0.5)
		search->usual.noise =
			fmin(search->usual.noise,
			     search->usual.level * (search->signal->service ? 0.1 : 1));
	flag_slow(search);
	drop_periods(&search->periods, 0);
	if (baseline_is_found(search))
		flag_baseline(search);
	find_runs(search);
}

static void add_level_shift(struct search *search)
{
	struct interval_range window = find_level_shift(search->signal);
	struct usual of_all = search->usual;

	if (!window.end)
		return;
	for (uint32_t i = window.first; i < window.end; i++)
		search->periods.baseline[i] = false;
	search->usual = usual_of(search->normal, search->periods.baseline, 0.5);
	search->usual.p99_s = usual_p99_s(search);
	if (requests_were_slow(search, window)) {
		for (uint32_t i = window.first; i < window.end; i++)
			search->slow[i] = true;
		add_period(search, (struct period){ .window = window });
	} else {
		search->usual = of_all;
	}
	flag_baseline(search);
}

/*
 * Each round's periods leave the baseline, whose median is the next round's normal.
 * If too few intervals are left, the calm ones were flukes.
 */
static void search_all(struct search *search)
{
	int rounds = baseline_is_found(search) ? REFINEMENTS : 1;

	for (int round = 1; round <= rounds; round++) {
		search_once(search, round == 1 && rounds > 1 ? CALM_QUANTILE : 0.5);
		if (flag_baseline(search) < MIN_BASELINE_INTERVALS && baseline_is_found(search)) {
			drop_periods(&search->periods, 0);
			flag_baseline(search);
		}
	}
	if (search->signal->service && !search->signal->service->is_of_apart) {
		if (!search->periods.slow && baseline_is_found(search))
			add_level_shift(search);
		find_stalls(search);
		flag_baseline(search);
	}
}

static void judge_window(struct search *search, struct interval_range window)
{
	AUTO_FREE bool *intervals = flag_intervals(search->signal->model, window);
	struct signal_point mean = signal_mean(search->signal, intervals);

	search->usual = usual_of(search->normal, search->periods.baseline, 0.5);
	drop_periods(&search->periods, 0);
	if (search->signal->service ?
		    requests_were_slow(search, window) :
		    is_slow(search, &mean, search->usual.noise / sqrt(window.end - window.first)))
		add_period(search, (struct period){ .window = window });
}

static int count_spikes(const struct search *search)
{
	int spikes = 0;

	for (uint32_t i = 0; !search->periods.slow && i < search->intervals; i++)
		spikes += search->slow[i] &&
			  added_time(&search->signal->points[i], &search->usual) >= SPIKE_DELAY;
	return spikes;
}

static int by_harm(const void *a, const void *b)
{
	const struct period *left = a, *right = b;

	return descending(left->harm, right->harm) ?:
		       descending(right->window.first, left->window.first);
}

struct periods find_periods(const struct signal *signal, const struct signal *normal,
			    const struct period_choice *choice)
{
	AUTO_FREE bool *slow = per_interval(signal->model, bool);
	struct search search = { signal,
				 normal ?: signal,
				 &sensitivities[signal->kind],
				 choice,
				 arrlenu(signal->model->intervals),
				 .slow = slow };
	bool is_free = baseline_is_found(&search) && !choice->window;

	search.periods.baseline = per_interval(search.normal->model, bool);
	if (choice->window)
		arrput(search.periods.slow, (struct period){ .window = *choice->window });
	if (flag_baseline(&search) <
	    (is_free ? search.sensitivity->intervals + MIN_BASELINE_INTERVALS : 1)) {
		periods_free(&search.periods);
		return search.periods;
	}
	if (choice->window)
		judge_window(&search, *choice->window);
	else
		search_all(&search);
	search.periods.spikes = count_spikes(&search);
	search.periods.level = search.usual.level;
	search.periods.found = arrlenu(search.periods.slow);
	arr_sort(search.periods.slow, by_harm);
	drop_periods(&search.periods, MAX_PERIODS);
	return search.periods;
}

void periods_free(struct periods *periods)
{
	drop_periods(periods, 0);
	free(periods->baseline);
	periods->baseline = NULL;
}

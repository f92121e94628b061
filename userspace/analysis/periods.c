// SPDX-License-Identifier: GPL-2.0-or-later
#include "periods.h"

#include <math.h>

/* How much longer a unit of work must take. */
#define MATERIAL_SLOWDOWN 1.4
/* Shorter spikes are everywhere, and two ticks may be the halves of one. */
#define MIN_SLOW_TICKS 3
/* A spike with this much added delay is worth a mention even so. */
#define SPIKE_DELAY 0.5
#define MAX_GAP_TICKS 1
#define MIN_BASELINE_TICKS 2
/*
 * A tick with less than this of the stalled ticks' work, and of their waits,
 * shows an idle service and not a healthy one, unless it has REAL_WORK of a CPU.
 */
#define COMPARABLE_WORK 0.25
#define REAL_WORK 0.01
/* The first guess at normal. A recording may be slow for all but this share of its ticks. */
#define CALM_QUANTILE 0.125
#define REFINEMENTS 3
/* The last tick is cut short by the recording's end, and may be too brief to judge. */
#define MIN_SPAN_SHARE 0.4
#define NO_WORK 1e-6

/* Of the threads on the path, per second. */
struct pace {
	double run;
	double stall;
	double waits;
	bool judged;
	bool comparable;
};

static void add_time(struct pace *pace, const struct model *model, uint32_t id, double share,
		     double count)
{
	const struct series *series = &model->series[id];

	if (!model->threads[series->key.thread].on_path)
		return;
	if (series->key.type == SERIES_RUN)
		pace->run += share;
	else if (series->is_stall)
		pace->stall += share;
	if (series->key.type == SERIES_WAIT)
		pace->waits += count;
}

static struct pace *measure_paces(const struct model *model)
{
	size_t count = arrlenu(model->ticks);
	AUTO_FREE struct pace *steps = xcalloc(count + 1, sizeof(*steps));
	struct pace *paces = xcalloc(count, sizeof(*paces)), level = { 0 };

	arr_each(spell, model->spells) {
		add_time(&steps[spell->first_tick], model, spell->series, 1, 0);
		add_time(&steps[spell->end_tick], model, spell->series, -1, 0);
	}
	for (size_t i = 0; i < count; i++) {
		level.run += steps[i].run;
		level.stall += steps[i].stall;
		paces[i] = level;
		paces[i].judged = model->ticks[i].span_s >= MIN_SPAN_SHARE * model->ticks[0].span_s;
	}
	arr_each(sample, model->samples) {
		double span_s = model->ticks[sample->tick].span_s;

		add_time(&paces[sample->tick], model, sample->series, sample->amount / span_s,
			 sample->count / span_s);
	}
	return paces;
}

static int by_value(const void *a, const void *b)
{
	double left = *(const double *)a, right = *(const double *)b;

	return (left > right) - (left < right);
}

/* Frees the array. Never the very lowest value, which may be a fluke. */
static double quantile(double *values, double fraction)
{
	size_t count = arrlenu(values);
	double value;

	if (!count)
		return 0;
	arr_sort(values, by_value);
	value = values[(size_t)fmin(fmax(fraction * (double)count, 1), (double)count - 1)];
	arrfree(values);
	return value;
}

static void mark_comparable(struct pace *paces, size_t count)
{
	double *runs = NULL, *waits = NULL, enough_run, enough_waits;

	for (size_t i = 0; i < count; i++) {
		if (paces[i].judged && paces[i].stall >= MATERIAL_DELAY) {
			arrput(runs, paces[i].run);
			arrput(waits, paces[i].waits);
		}
	}
	enough_run = fmin(COMPARABLE_WORK * quantile(runs, 0.5), REAL_WORK);
	enough_waits = COMPARABLE_WORK * quantile(waits, 0.5);
	for (size_t i = 0; i < count; i++)
		paces[i].comparable = paces[i].judged &&
				      (paces[i].run >= enough_run || paces[i].waits > enough_waits);
}

/* Stalled time per unit of work, over the flagged ticks. */
static double usual_ratio(const struct pace *paces, const bool *ticks, size_t count,
			  double fraction)
{
	double *ratios = NULL;

	for (size_t i = 0; i < count; i++) {
		if (ticks[i])
			arrput(ratios, paces[i].stall / (paces[i].run + NO_WORK));
	}
	return quantile(ratios, fraction);
}

static bool is_slow(const struct pace *pace, double ratio)
{
	return pace->stall - ratio * pace->run >= MATERIAL_DELAY &&
	       pace->run + pace->stall >= MATERIAL_SLOWDOWN * (1 + ratio) * pace->run;
}

static struct tick_range *slow_runs(const struct pace *paces, size_t count, double ratio)
{
	struct tick_range *runs = NULL, run = { 0 };
	size_t slow_ticks = 0;

	for (size_t i = 0; i <= count + MAX_GAP_TICKS; i++) {
		if (i < count && paces[i].judged && is_slow(&paces[i], ratio)) {
			run.first = slow_ticks++ ? run.first : i;
			run.end = i + 1;
		} else if (i >= run.end + MAX_GAP_TICKS) {
			if (slow_ticks >= MIN_SLOW_TICKS)
				arrput(runs, run);
			slow_ticks = 0;
		}
	}
	return runs;
}

static int count_spikes(const struct pace *paces, size_t count, double ratio)
{
	int spikes = 0;

	for (size_t i = 0; i < count; i++)
		spikes += paces[i].judged && is_slow(&paces[i], ratio) &&
			  paces[i].stall - ratio * paces[i].run >= SPIKE_DELAY;
	return spikes;
}

static size_t flag_baseline(const struct pace *paces, size_t count, const struct tick_range *slow,
			    bool *ticks)
{
	size_t flagged = 0;

	for (size_t i = 0; i < count; i++)
		ticks[i] = paces[i].comparable;
	arr_each(run, slow) {
		for (size_t i = run->first; i < run->end; i++)
			ticks[i] = false;
	}
	for (size_t i = 0; i < count; i++)
		flagged += ticks[i];
	return flagged;
}

/* Each round's slow ticks leave the baseline, whose median is the next round's normal. */
static bool find_both(const struct pace *paces, size_t count, struct periods *periods)
{
	size_t normal = flag_baseline(paces, count, NULL, periods->baseline);

	for (int round = 0; round < REFINEMENTS && normal >= MIN_BASELINE_TICKS; round++) {
		double ratio =
			usual_ratio(paces, periods->baseline, count, round ? 0.5 : CALM_QUANTILE);

		arrfree(periods->slow);
		periods->slow = slow_runs(paces, count, ratio);
		periods->spikes = count_spikes(paces, count, ratio);
		normal = flag_baseline(paces, count, periods->slow, periods->baseline);
	}
	return normal >= MIN_BASELINE_TICKS && count >= MIN_SLOW_TICKS + MIN_BASELINE_TICKS;
}

static bool window_is_slow(const struct pace *paces, const struct tick_range *window, double ratio)
{
	struct pace mean = { 0 };

	for (size_t i = window->first; i < window->end; i++) {
		mean.run += paces[i].run / (window->end - window->first);
		mean.stall += paces[i].stall / (window->end - window->first);
	}
	return is_slow(&mean, ratio);
}

static bool find_rest(const struct pace *paces, size_t count, const struct tick_range *baseline,
		      const struct tick_range *window, struct periods *periods)
{
	double ratio;

	if (window)
		arrput(periods->slow, *window);
	for (size_t i = 0; baseline && i < count; i++)
		periods->baseline[i] = i >= baseline->first && i < baseline->end;
	if (!baseline && !flag_baseline(paces, count, periods->slow, periods->baseline))
		return false;
	ratio = usual_ratio(paces, periods->baseline, count, 0.5);
	if (!window)
		periods->slow = slow_runs(paces, count, ratio);
	else if (!window_is_slow(paces, window, ratio))
		arrfree(periods->slow);
	return true;
}

struct periods find_periods(const struct model *model, const struct tick_range *baseline,
			    const struct tick_range *window)
{
	size_t count = arrlenu(model->ticks);
	AUTO_FREE struct pace *paces = measure_paces(model);
	struct periods periods = { .baseline = xcalloc(count, sizeof(bool)) };

	mark_comparable(paces, count);
	if (baseline || window ? !find_rest(paces, count, baseline, window, &periods) :
				 !find_both(paces, count, &periods))
		periods_free(&periods);
	return periods;
}

void periods_free(struct periods *periods)
{
	arrfree(periods->slow);
	free(periods->baseline);
	periods->baseline = NULL;
}

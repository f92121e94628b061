// SPDX-License-Identifier: GPL-2.0-or-later
#include "sums.h"

struct rate *rates_over(const struct model *model, const bool *ticks)
{
	size_t count = arrlenu(model->ticks);
	AUTO_FREE double *elapsed_s = xcalloc(count + 1, sizeof(*elapsed_s));
	struct rate *rates = xcalloc(hmlenu(model->series), sizeof(*rates));
	double total_s;

	for (size_t i = 0; i < count; i++)
		elapsed_s[i + 1] = elapsed_s[i] + (!ticks || ticks[i] ? model->ticks[i].span_s : 0);
	total_s = elapsed_s[count] ?: 1;
	arr_each(sample, model->samples) {
		if (ticks && !ticks[sample->tick])
			continue;
		rates[sample->series].amount += sample->amount / total_s;
		rates[sample->series].count += sample->count / total_s;
	}
	arr_each(spell, model->spells)
		rates[spell->series].amount +=
			(elapsed_s[spell->end_tick] - elapsed_s[spell->first_tick]) / total_s;
	return rates;
}

static double work_done(const struct model *model, const struct rate *rates)
{
	double run = 0;

	hm_each(series, model->series) {
		if (series->key.type == SERIES_RUN && model->threads[series->key.thread].on_path)
			run += rates[series - model->series].amount;
	}
	return run;
}

struct comparison compare_periods(const struct model *model, const bool *before, const bool *during)
{
	struct comparison comparison = { model, rates_over(model, before),
					 rates_over(model, during), 1 };
	double work_before = work_done(model, comparison.before);

	if (work_before > 0)
		comparison.load = work_done(model, comparison.during) / work_before;
	return comparison;
}

void comparison_free(struct comparison *comparison)
{
	free(comparison->before);
	free(comparison->during);
}

double added_amount(const struct comparison *comparison, uint32_t series)
{
	return comparison->during[series].amount -
	       comparison->before[series].amount * comparison->load;
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "level_shift.h"

#include <math.h>

#include "util/statistics.h"
#include "periods.h"

/* On each side. Fewer cannot tell a level from the scatter around it. */
#define LEAST_INTERVALS 8
/* The stretch is the best of many, so its p-value is multiplied by the number of intervals. */
#define FALSE_ALARM_RATE 0.05
#define REFINEMENTS 3

/* Logarithms, so that a few very slow intervals do not pass for a higher level. */
struct side {
	double *log_times, *work;
};

static bool has_value(const struct signal_point *point)
{
	return point->may_be_normal && point->time > 0 && point->work > 0;
}

static struct side side_of(const struct signal *signal, struct interval_range range, bool is_inside)
{
	struct side side = { 0 };

	for (uint32_t i = 0; i < arrlenu(signal->model->intervals); i++) {
		const struct signal_point *point = &signal->points[i];

		if (has_value(point) && is_inside == (i >= range.first && i < range.end)) {
			arrput(side.log_times, log(point_value(point)));
			arrput(side.work, point->work);
		}
	}
	return side;
}

static void side_free(struct side *side)
{
	arrfree(side->log_times);
	arrfree(side->work);
}

/* Where the cumulative sum of the excess over the level rises most. */
static struct interval_range stretch_above(const struct signal *signal, double log_level)
{
	struct interval_range best = { 0 };
	double sum = 0, best_sum = 0;
	uint32_t first = 0;

	for (uint32_t i = 0; i < arrlenu(signal->model->intervals); i++) {
		if (!has_value(&signal->points[i]))
			continue;
		first = sum > 0 ? first : i;
		sum = fmax(sum, 0) + log(point_value(&signal->points[i])) - log_level;
		if (sum > best_sum) {
			best_sum = sum;
			best = (struct interval_range){ first, i + 1 };
		}
	}
	return best;
}

static bool is_slower(const struct side *during, const struct side *rest)
{
	struct shift shift = test_shift(rest->log_times, during->log_times);

	return shift.before >= LEAST_INTERVALS && shift.during >= LEAST_INTERVALS &&
	       shift.p * (shift.before + shift.during) < FALSE_ALARM_RATE &&
	       exp(mean_of(during->log_times) - mean_of(rest->log_times)) >=
		       material_slowdown(mean_of(during->work) / mean_of(rest->work));
}

/* The first level is the mean of all, and each later one lies halfway between the two sides. */
struct interval_range find_level_shift(const struct signal *signal)
{
	struct interval_range stretch = { 0 };
	struct side during = { 0 }, rest = side_of(signal, stretch, false);
	double log_level = mean_of(rest.log_times);
	bool is_found;

	for (int round = 0; round < REFINEMENTS; round++) {
		stretch = stretch_above(signal, log_level);
		side_free(&during);
		side_free(&rest);
		during = side_of(signal, stretch, true);
		rest = side_of(signal, stretch, false);
		if (during.log_times)
			log_level = (mean_of(during.log_times) + mean_of(rest.log_times)) / 2;
	}
	is_found = is_slower(&during, &rest);
	side_free(&during);
	side_free(&rest);
	return is_found ? stretch : (struct interval_range){ 0 };
}

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Every series added up over some of the ticks, and two such periods side by side. */
#ifndef SNAG_ANALYSIS_SUMS_H
#define SNAG_ANALYSIS_SUMS_H

#include "model.h"

/* Per second. */
struct rate {
	double amount;
	double count;
};

/* A rate for each series. `ticks` has a flag for each tick, or is NULL for all. */
struct rate *rates_over(const struct model *model, const bool *ticks);

struct comparison {
	const struct model *model;
	struct rate *before, *during;
	/* The work done during, over that done before. Waiting is expected to follow it. */
	double load;
};

struct comparison compare_periods(const struct model *model, const bool *before,
				  const bool *during);
void comparison_free(struct comparison *comparison);
/* What a series gained beyond what the change in load accounts for. */
double added_amount(const struct comparison *comparison, uint32_t series);

static inline void rate_add(struct rate *total, const struct rate *more)
{
	total->amount += more->amount;
	total->count += more->count;
}

#endif

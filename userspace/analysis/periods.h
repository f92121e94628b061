/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * When the service was slow: when its threads stalled far longer than usual for
 * the work that they did. Time on a CPU stands for work, so a change in load
 * alone moves both sides and is no slowdown.
 */
#ifndef SNAG_ANALYSIS_PERIODS_H
#define SNAG_ANALYSIS_PERIODS_H

#include "ranges.h"

/* In thread-seconds a second. Less than this is lost among a healthy host's own jitter. */
#define MATERIAL_DELAY 0.05

struct periods {
	struct tick_range *slow; /* an array, in order of time */
	int spikes; /* very slow ticks, whether or not in a period */
	bool *baseline; /* a flag for each tick; NULL if too few ticks are normal */
};

/* Either range may be NULL, to have it found. */
struct periods find_periods(const struct model *model, const struct tick_range *baseline,
			    const struct tick_range *window);
void periods_free(struct periods *periods);

#endif

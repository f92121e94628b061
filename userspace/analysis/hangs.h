/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Threads that were stuck in one wait when the recording ended, perhaps since before it began. */
#ifndef SNAG_ANALYSIS_HANGS_H
#define SNAG_ANALYSIS_HANGS_H

#include "finding.h"

/* An array. */
struct finding *find_hangs(const struct model *model, struct tick_range ticks);
/* Whether every thread of the target slept on futexes throughout: idle, or deadlocked. */
bool is_wholly_parked(const struct model *model);

#endif

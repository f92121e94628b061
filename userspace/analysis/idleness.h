/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Telling a wait that delays work from a wait for work. */
#ifndef SNAG_ANALYSIS_IDLENESS_H
#define SNAG_ANALYSIS_IDLENESS_H

#include "sums.h"

/* Fewer events than this a second are housekeeping, such as a once-a-second flush. */
#define ACTIVE_PER_S 2.5

/* As far as a wait shows it by itself. */
enum purpose {
	PURPOSE_UNCLEAR, /* a futex or a pipe may be a lock, a reply or a queue of work */
	PURPOSE_REQUEST, /* for the next request from outside */
	PURPOSE_PAUSE, /* of the thread's own choosing */
	PURPOSE_STALL,
};

enum purpose wait_purpose(const struct model *model, const struct series_key *wait);
/* Sets is_stall on every series, from the rates over the whole recording. */
void mark_stalls(struct model *model, const struct rate *rates);

#endif

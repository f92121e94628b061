/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The stalls of a thread that serves many at once, which are not sleeps of its own. */
#ifndef SNAG_ANALYSIS_EVENT_LOOPS_H
#define SNAG_ANALYSIS_EVENT_LOOPS_H

#include "sums.h"

/* Requests that await an upstream's response. */
void mark_upstream_waits(struct model *model, const struct rate *rates);
/* Running without a break while others need the thread, or the whole of its pool. */
void mark_bursts(struct model *model, const struct rate *rates);
/* An upstream whose delay the recording cannot show, or 0. */
uint32_t unseen_upstream(const struct model *model, uint32_t thread);

#endif

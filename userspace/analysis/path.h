/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Selective thread tracking: from a stall to the threads that hold its resource,
 * to what stalled those, and so on until the delay is no one else's.
 */
#ifndef SNAG_ANALYSIS_PATH_H
#define SNAG_ANALYSIS_PATH_H

#include "cause.h"

/* Fills in all of a cleared finding but its window, share and lost time. */
void follow_stall(const struct comparison *periods, const struct stall *stall,
		  struct finding *finding);

#endif

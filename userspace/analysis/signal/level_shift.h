/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A lasting rise in a signal that scatters too much for any one interval to stand out. */
#ifndef SNAG_ANALYSIS_SIGNAL_LEVEL_SHIFT_H
#define SNAG_ANALYSIS_SIGNAL_LEVEL_SHIFT_H

#include "signal.h"

/* The stretch whose typical interval is materially and clearly slower than the rest's; or empty. */
struct interval_range find_level_shift(const struct signal *signal);

#endif

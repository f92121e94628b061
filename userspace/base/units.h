/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Figures as people read them. The caller frees each. */
#ifndef SNAG_BASE_UNITS_H
#define SNAG_BASE_UNITS_H

char *human_duration(double ns);
char *human_size(double bytes);
/* Like "14:02:11". */
char *human_clock(double s);

#endif

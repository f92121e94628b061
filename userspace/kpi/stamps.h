/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One cell as a time. */
#ifndef SNAG_KPI_STAMPS_H
#define SNAG_KPI_STAMPS_H

#include <stdbool.h>

enum stamp_kind {
	STAMP_NONE,
	STAMP_NUMBER, /* too small or too large for an epoch time */
	STAMP_DATE,
	STAMP_CLOCK,
	STAMP_EPOCH,
	STAMP_DATE_AND_CLOCK,
	STAMP_KINDS,
};

struct stamp {
	double s; /* since the epoch or, without a date, since midnight */
	enum stamp_kind kind;
	bool zoned; /* whether `s` is known to be in UTC */
	bool has_seconds;
	bool order_matters; /* whether it depends on `day_first` */
};

/* A date, a time of day, or both. */
bool parse_stamp(const char *text, bool day_first, struct stamp *stamp);
/* From seconds, ms, us or ns, whichever gives a date in this century. NAN if none does. */
double epoch_s(double number);
enum stamp_kind stamp_kind(const char *text);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Who writes to the page cache, from /proc. The sensor sees only the worker that writes it back. */
#ifndef SNAG_CAPTURE_DIRTIERS_H
#define SNAG_CAPTURE_DIRTIERS_H

#include "base/clock.h"
#include "catalog.h"
#include "roster.h"

/* The intervals since the last survey, without the present one. */
struct unsurveyed {
	int64_t ns;
	int64_t dirtied_bytes; /* by the whole host */
};

struct dirtiers {
	struct roster *roster;
	struct catalog *catalog;
	struct dirtier *known;
	bool has_surveyed;
	struct unsurveyed gap;
	struct ration ration;
};

/* Takes what the whole host dirtied in the interval. With no writer, only notes the totals. */
void dirtiers_close(struct dirtiers *dirtiers, struct writer *writer, int64_t span_ns,
		    int64_t dirtied_bytes);
void dirtiers_clear(struct dirtiers *dirtiers);

/* The part of a process's gain since the last survey that belongs to the present interval. */
int64_t present_share(int64_t gained_bytes, const struct unsurveyed *gap, int64_t span_ns,
		      int64_t dirtied_bytes);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How long the cgroups of tracked processes, and their ancestors, were throttled. Any sensor. */
#ifndef SNAG_CAPTURE_QUOTAS_H
#define SNAG_CAPTURE_QUOTAS_H

#include <stddef.h>

#include "base/clock.h"
#include "store/writer.h"

struct quotas {
	struct quota *cgroups;
	struct ration ration; /* for whoever calls quotas_locate() */
};

/* *seen is the process's own, starts as 0, and tells when it has moved. */
void quotas_locate(struct quotas *quotas, struct writer *writer, int pid, size_t *seen);
/* With no writer, only takes the counters' starting values. */
void quotas_close(struct quotas *quotas, struct writer *writer);
void quotas_clear(struct quotas *quotas);

#endif

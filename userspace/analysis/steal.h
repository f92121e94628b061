/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the hypervisor did to a guest. Stolen time looks like running to a thread, so it gets
 * findings of its own, which replace those that took it for work.
 */
#ifndef SNAG_ANALYSIS_STEAL_H
#define SNAG_ANALYSIS_STEAL_H

#include "diagnosis.h"

/* Once the other findings are made. With the host's recording, paths go on into that. */
void see_through_hypervisor(struct diagnosis *diagnosis);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a sleeping thread waits for, from /proc's `syscall` and, failing that, its `wchan`. */
#ifndef SNAG_SAMPLER_GLANCE_H
#define SNAG_SAMPLER_GLANCE_H

#include "descriptors.h"

enum glance { GLANCE_ASLEEP, GLANCE_AWAKE, GLANCE_REFUSED };

/* `state` is the letter in `stat`. A refusal still leaves what could be seen in the key. */
enum glance glance_at_sleep(struct descriptors *all, int pid, int tid, char state,
			    struct snag_key *key);

#endif

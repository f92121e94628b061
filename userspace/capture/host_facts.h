/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a reader of the recording needs to know about the host that it came from. */
#ifndef SNAG_CAPTURE_HOST_FACTS_H
#define SNAG_CAPTURE_HOST_FACTS_H

#include "store/writer.h"

void write_host_facts(struct writer *writer);

#endif

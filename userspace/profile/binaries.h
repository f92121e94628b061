/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The symbols of mapped files, each read once, and with its separate debugging file. An errand's job. */
#ifndef SNAG_PROFILE_BINARIES_H
#define SNAG_PROFILE_BINARIES_H

#include "capture/mappings.h"

struct binaries {
	struct binary *files; /* a hash map */
};

/* NULL if there is none. The process may have exited. */
const char *binary_symbol(struct binaries *all, int pid, const struct mapping *mapping,
			  uint64_t address);
void binaries_clear(struct binaries *all);

#endif

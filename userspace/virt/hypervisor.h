/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which hypervisor this kernel runs under. */
#ifndef SNAG_VIRT_HYPERVISOR_H
#define SNAG_VIRT_HYPERVISOR_H

#include <stdbool.h>

struct hypervisor {
	const char *name; /* NULL if there is none */
	bool offers_steal; /* so that none at all means 0, and not that it is unknown */
};

struct hypervisor find_hypervisor(void);

#endif

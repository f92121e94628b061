/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which process answers at an address. */
#ifndef SNAG_MODEL_SERVICES_H
#define SNAG_MODEL_SERVICES_H

#include "model.h"

/* Only a process of the same host and network namespace can answer at such an address. */
bool address_is_local(const char *address);
/* The same, or a wildcard with its port. */
bool address_reaches(const char *called, const char *served);
/* Whether the server's process answers on a socket of the client's. */
bool process_answers(const struct model *model, const struct process *server,
		     const struct process *client, uint32_t socket);

#endif

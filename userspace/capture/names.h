/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What an operator calls each kind of resource. Each function fills in a cleared row. */
#ifndef SNAG_CAPTURE_NAMES_H
#define SNAG_CAPTURE_NAMES_H

#include "sensor/abi.h"
#include "store/writer.h"

/* `others` stands for the connections of the same service that the sensor lumped together. */
void name_socket(const struct snag_socket_name_record *record, struct resource_row *socket,
		 struct resource_row *others);
void name_file(const struct snag_file_name_record *record, struct resource_row *file);
/* A futex in shared memory has one name in every process. False if it is in private memory. */
bool name_shared_futex(const struct snag_key *key, struct resource_row *futex);

/* From a kernel stack's functions, innermost first. False if none of them tells anything. */
bool name_site(char *const *functions, struct resource_row *site);
/* The same for a thread that is asleep now, from /proc. */
bool name_present_site(int tid, struct resource_row *site);
char *system_call_name(uint64_t number, bool is_32_bit);

#endif

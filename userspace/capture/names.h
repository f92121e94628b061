/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What an operator calls a socket, a file, a disk or a futex. Each fills in a cleared row. */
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

/* Devices are in the kernel's form. */
#define MAJOR(device) ((device) >> 20)
#define MINOR(device) ((device)&0xfffff)
#define DEVICE(major, minor) ((major) << 20 | (minor))

/* Gives 0 for one that is not a block device. */
uint32_t whole_disk(uint32_t device);
char *disk_name(uint32_t device);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The module's device. It maps like a BPF ring buffer and takes the same commands. */
#ifndef SNAG_SENSOR_DEVICE_H
#define SNAG_SENSOR_DEVICE_H

#include <linux/ioctl.h>

#include "abi.h"

#define SNAG_MODULE_NAME "snag"

/* The same in every ABI version, so that any two sides can tell that they differ. */
struct snag_hello {
	__u32 abi_version;
	__u32 ring_bytes;
};

/*
 * The reader passes its version and always gets the module's back. If they
 * are equal the module starts sensing; if not, the call fails with EPROTO.
 */
#define SNAG_IOCTL_START _IOWR(0xb7, 0x50, struct snag_hello)
/* The same answer, without starting. */
#define SNAG_IOCTL_VERSION _IOR(0xb7, 0x51, struct snag_hello)
#define SNAG_IOCTL_COMMAND _IOW(0xb7, 0x52, struct snag_command)

struct snag_symbol {
	__u64 address; /* from a site record */
	char name[SNAG_SYMBOL_LEN]; /* as the kernel prints it in a stack trace */
};

#define SNAG_IOCTL_SYMBOL _IOWR(0xb7, 0x53, struct snag_symbol)

#define SNAG_MAX_PROBES 4096 /* in one request */

struct snag_probe {
	__u64 offset; /* of the instruction, in the file */
	__u64 semaphore; /* likewise, of a USDT probe's; or 0 */
	union snag_point point;
};

struct snag_probe_request {
	__u64 probes; /* the address of an array */
	__u32 count;
	__s32 fd;
	__u32 pid;
	__u32 reserved;
};

/* Probes a file in one process, now or once that maps it. Gives a handle. All of them or none. */
#define SNAG_IOCTL_PROBE _IOW(0xb7, 0x54, struct snag_probe_request)

#endif

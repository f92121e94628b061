/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * From a file to its mount, its volume and the devices below. Only /proc, /sys
 * and /dev are touched, so a dead mount cannot hold the recorder up.
 */
#ifndef SNAG_CAPTURE_STORAGE_H
#define SNAG_CAPTURE_STORAGE_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

/* Devices are in the kernel's form. */
#define MAJOR(device) ((device) >> 20)
#define MINOR(device) ((device)&0xfffff)
#define DEVICE(major, minor) ((major) << 20 | (minor))

struct mount {
	char *point, *type, *source;
	bool is_whole; /* not a bind mount of some directory */
};

/* As the thread sees it, or else as snag does. */
bool find_mount(int tid, uint32_t device, struct mount *mount);
void mount_clear(struct mount *mount);
bool mount_is_remote(const struct mount *mount);

/* True for a device node under /dev. */
bool stat_node(const char *path, struct stat *facts);
/* Of a block device's node, or of the file system in the text of a mountinfo. Else 0. */
uint32_t device_of_path(const char *mountinfo, const char *path);
/* Gives 0 for one that is not a block device. */
uint32_t whole_disk(uint32_t device);
char *disk_name(uint32_t device);
/* An array of the whole disks at the bottom of a stacked one. */
uint32_t *disk_bases(uint32_t device);

/* An array of the disks on which a process has files open. */
uint32_t *open_disks(int pid);
/* What it has had read from storage and has dirtied, with its reaped children's. */
bool read_process_io(int pid, int64_t *read_bytes, int64_t *written_bytes);

#endif

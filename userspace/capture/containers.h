/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The unit and the container that a cgroup's path stands for. Each gives NULL for none. */
#ifndef SNAG_CAPTURE_CONTAINERS_H
#define SNAG_CAPTURE_CONTAINERS_H

char *unit_of_cgroup(const char *path);
/* Its name from the runtime's own files, with no call to a daemon; else its short id. */
char *container_of_cgroup(const char *path);

#endif

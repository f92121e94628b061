/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The spelling of sensor/vocabulary.h, and of the types of resource. */
#ifndef SNAG_STORE_WORDS_H
#define SNAG_STORE_WORDS_H

#include "sensor/vocabulary.h"

struct words {
	const char *const *words;
	int count;
};

extern const struct words state_words, kind_words, op_words, how_words, role_words, side_words,
	loss_words;

#define RESOURCE_ANON "anon"
#define RESOURCE_CGROUP "cgroup"
#define RESOURCE_CPU "cpu"
#define RESOURCE_DISK "disk"
#define RESOURCE_EPOLL "epoll"
#define RESOURCE_FILE "file"
#define RESOURCE_FUTEX "futex"
#define RESOURCE_MEMORY "memory"
#define RESOURCE_MOUNT "mount"
#define RESOURCE_PIPE "pipe"
#define RESOURCE_SEMAPHORE "semaphore"
#define RESOURCE_SITE "site"
#define RESOURCE_SOCKET "socket"
#define RESOURCE_SYSCALL "syscall"

#endif

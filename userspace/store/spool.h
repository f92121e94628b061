/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The pages of a new recording on their way to the disk, which may be the very one under study.
 * A commit only queues them. A thread writes and syncs all that is queued, as one transaction.
 */
#ifndef SNAG_STORE_SPOOL_H
#define SNAG_STORE_SPOOL_H

#include <stddef.h>

#include "journal.h"

/* With so much waiting, in all spools together, the recorder should add no more than it must. */
#define SPOOL_FULL_BYTES (32 << 20)
/* And here a write fails. */
#define SPOOL_MAX_BYTES (2L * SPOOL_FULL_BYTES)

struct spool;

/* For an empty file. The descriptor and the place must outlast the spool. */
struct spool *spool_open(int fd, const struct destination *place);
/* Waits for the disk for as long as that takes, and for a reader for 30 s. */
int spool_close(struct spool *spool);

/* These give 0 or an errno, like the last. A spool that has failed takes no more commits. */
int spool_read(struct spool *spool, int64_t at, void *to, size_t size);
int spool_write(struct spool *spool, int64_t number, const void *bytes);
int spool_commit(struct spool *spool);
int spool_error(struct spool *spool);
const char *spool_strerror(int error);

int64_t spool_pages(const struct spool *spool);
/* Only of pages that were added since the last commit. */
void spool_truncate(struct spool *spool, int64_t pages);

/* Whether closing it would not wait. */
bool spool_has_settled(struct spool *spool);
/* Whether the disk has completed anything since this was last asked. */
bool spool_disk_has_answered(struct spool *spool);
bool spools_are_full(void);

#endif

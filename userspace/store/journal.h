/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Changing pages of an SQLite file all at once, with SQLite's own locks and rollback journal. So
 * any reader sees all of a change or none, also after a kill or a power cut. SQLite has no call
 * for that; its documents "File Locking And Concurrency" and "Database File Format" have the rules.
 */
#ifndef SNAG_STORE_JOURNAL_H
#define SNAG_STORE_JOURNAL_H

#include <stdbool.h>
#include <stdint.h>

#include "base/destination.h"

#define PAGE_BYTES 4096

struct page {
	int64_t key; /* its number, from 0 */
	uint8_t *bytes;
};

struct paged_file {
	int fd;
	const struct destination *place;
	int64_t pages;
	/* Called while a reader is in the way, and should nap. False gives up. */
	bool (*await_reader)(void *context);
	void *context;
};

/* Each gives 0 or an errno, and may run in any thread. */

/* For an empty file, which has nothing to lose. Does not wait for the disk. */
int journal_begin_file(struct paged_file *file, const struct page *pages, size_t count);
int journal_sync_file(const struct paged_file *file);
/* Waits for the disk. After a failure the file is as it was, or its next reader makes it so. */
int journal_commit(struct paged_file *file, const struct page *pages, size_t count);

#endif

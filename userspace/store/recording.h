/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A recording's file: making one, opening one, and telling it from any other file. */
#ifndef SNAG_STORE_RECORDING_H
#define SNAG_STORE_RECORDING_H

#include <sqlite3.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/destination.h"

#define RECORDING_FORMAT 1
#define SAMPLES_PER_PACK 8 /* see schema.sql */

struct recording {
	sqlite3 *db;
	char *name; /* for messages */
	int fd; /* of a file that is being written; else -1 */
	struct destination place; /* of a new file that has a name, like the next */
	struct spool *spool;
	struct guard *guard; /* of a file that is being read */
	bool lacks_views; /* until recording_add_views() */
	char *replaced; /* the name under which the file that had its own is kept for now */
};

/* Whether recording_create() is likely to work, without touching anything. */
int recording_check_path(const char *path, bool replace);
/* With a NULL path, the recording is gone once closed. */
struct recording *recording_create(const char *path, bool replace);
/* For reading only. */
struct recording *recording_open(const char *path);
/* The same in two steps, since the second costs more, and most of a directory is never read. */
struct recording *recording_open_tables(const char *path);
/* snag's own: those in the file are never run. Does nothing the second time. */
int recording_add_views(struct recording *recording);
/* A file of snag's own that has no name, and so goes when it is closed. `name` is for messages. */
struct recording *recording_create_scratch(const char *name);
/* Reads such a file, which `fill` writes. */
struct recording *recording_open_scratch(const char *name, int (*fill)(int fd, void *context),
					 void *context);
/* Lets the recorder commit again, once all that must be of one moment has been read. */
void recording_let_go(struct recording *recording);
/* A scratch file with the same pages, for reading only. */
struct recording *recording_copy(const struct recording *source, const char *name);
/*
 * Before a reading that may take long, which would hold up the recorder's commits and with them
 * all other readers: goes on with a copy, if the file may still be growing and there is room.
 */
void recording_detach(struct recording *recording);
/* Whether SQLite finds its pages in order. */
bool recording_is_sound(const struct recording *recording);
/* For a new one. Whether all that was committed is on the disk, or never will be. */
bool recording_has_settled(const struct recording *recording);
/* Whether its disk has shown, since this was last asked, that it has not stalled. */
bool recording_disk_has_answered(const struct recording *recording);
/* Why the last write failed, and what to do. */
#define WRITE_REMEDY "it holds what came before; record to a disk that has room and keeps up"
const char *recording_write_error(const struct recording *recording);
/* Waits until a new file is on the disk, and fails if it cannot be brought there. */
int recording_close(struct recording *recording);
/* For once the new recording has data. */
void recording_forget_replaced(struct recording *recording);
/* Closes a new recording, removes its file, and brings back the one that it replaced. */
void recording_discard(struct recording *recording);
/* Drops the figures of all but the last intervals. For a new recording, between two intervals. */
int recording_keep_last(struct recording *recording, int intervals);
/* Of a new recording. */
int64_t recording_size_bytes(const struct recording *recording);

/* Of the table `meta`, or NULL. The caller frees it. */
char *recording_fact(const struct recording *recording, const char *key);

/* In seconds since the epoch. */
struct span {
	double from_s, to_s;
};

/* False if it has no interval. */
bool recording_span(const struct recording *recording, struct span *span);

/* Of the public ones. */
bool recording_has_view(const struct recording *recording, const char *name);
/* Makes their names the remedy of the last failure. */
void recording_suggest_views(const struct recording *recording);

/* Records SQLite's last error as a failure to read. Returns -1. */
int recording_fail(const struct recording *recording);
int fail_not_recording(const char *name);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The recordings that a command reads: files, the directory of `snag watch`, and bundles. */
#ifndef SNAG_SHELF_SHELF_H
#define SNAG_SHELF_SHELF_H

#include "dates.h"
#include "model/loader.h"

struct shelf {
	struct recording **recordings; /* an array */
	struct span span; /* of them, that is wanted */
	bool is_history; /* they were not picked by hand, and so may be of several boots */
};

#define EMPTY_SHELF              \
	{                        \
		.span = ALL_TIME \
	}

/* Ends the warning about a file that does not open. */
#define LEFT_OUT "; it is left out"

/* Takes over a recording. Fails for NULL. */
int shelf_put(struct shelf *shelf, struct recording *recording);
/*
 * A file in a directory that does not open is left out, with a warning. The others have their
 * views only after shelf_select() or shelf_load().
 */
int shelf_add(struct shelf *shelf, const char *path);
/* Closes the recordings that lie outside the times. Fails if that is all of them. */
int shelf_select(struct shelf *shelf, const struct date *since, const struct date *until);
/* Whether anything was recorded within those times. */
bool shelf_has(const struct shelf *shelf, struct span wanted);
/* Closes the recordings of all boots but the one in which that happened. True if there were any. */
bool shelf_keep_boot(struct shelf *shelf, struct span event);
/* How to read what shelf_load() leaves out, or NULL. The caller frees it. */
char *shelf_boot_hint(const struct shelf *shelf);
/* Of a history, only each host's last boot. Free the model either way. */
int shelf_load(const struct shelf *shelf, struct model *model);
/* See recording_detach(). */
void shelf_detach(const struct shelf *shelf);
int shelf_close(struct shelf *shelf);

#endif

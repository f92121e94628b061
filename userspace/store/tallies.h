/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The threads' tallies, which are most of a recording: a key is stored once, as a series,
 * and samples go several to a row. See `packs` in schema.sql.
 */
#ifndef SNAG_STORE_TALLIES_H
#define SNAG_STORE_TALLIES_H

#include <sqlite3.h>

#include "writer.h"

struct tallies;

/* Each int is an SQLite result. The tallies must be closed even if opening failed. */
int tallies_open(struct tallies **tallies, sqlite3 *db);
/* Drops what was not flushed. */
void tallies_close(struct tallies *tallies);

int tallies_add(struct tallies *tallies, enum sample_term term, row_id series,
		const struct gain *gain);
/* Ends an interval. */
int tallies_flush(struct tallies *tallies);

#endif

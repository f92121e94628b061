/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Rows of numbers that are inserted many to a statement, which takes SQLite half the time. */
#ifndef SNAG_STORE_BATCH_H
#define SNAG_STORE_BATCH_H

#include <stdint.h>

#include "sql.h"

struct batch {
	sqlite3_stmt *one, *many;
	int64_t *values; /* an array */
	int64_t rows; /* that were ever added */
};

/* Each gives an SQLite result. `one` inserts a row from "VALUES (...);", and stays the caller's. */
int batch_open(struct batch *batch, sqlite3_stmt *one);
int batch_add(struct batch *batch, const int64_t *row);
int batch_flush(struct batch *batch);
/* Drops what was not flushed. */
void batch_close(struct batch *batch);

#endif

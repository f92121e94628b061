// SPDX-License-Identifier: GPL-2.0-or-later
#include "batch.h"

#include <string.h>

#include "base/memory.h"

#define BATCH_ROWS 32

int batch_open(struct batch *batch, sqlite3_stmt *one)
{
	const char *text = sqlite3_sql(one), *row = strchr(strstr(text, "VALUES"), '(');
	AUTO_FREE char *many = format("%.*s", (int)(row - text), text);

	for (int i = 0; i < BATCH_ROWS; i++)
		append(&many, "%s%.*s", i ? ", " : "", (int)strcspn(row, ";"), row);
	batch->one = one;
	return sqlite3_prepare_v2(sqlite3_db_handle(one), many, -1, &batch->many, NULL);
}

/* Empties the batch through a statement whose parameters divide its values evenly. */
static int insert(struct batch *batch, sqlite3_stmt *statement)
{
	int width = sqlite3_bind_parameter_count(statement), result = SQLITE_OK;

	for (ptrdiff_t at = 0; !result && at < arrlen(batch->values); at += width) {
		for (int i = 0; i < width; i++)
			sqlite3_bind_int64(statement, i + 1, batch->values[at + i]);
		sqlite3_step(statement);
		result = sqlite3_reset(statement);
	}
	arrsetlen(batch->values, 0);
	return result;
}

int batch_add(struct batch *batch, const int64_t *row)
{
	ptrdiff_t width = sqlite3_bind_parameter_count(batch->one);

	arrsetcap(batch->values, BATCH_ROWS * width);
	memcpy(arraddnptr(batch->values, width), row, width * sizeof(*row));
	batch->rows++;
	return arrlen(batch->values) < BATCH_ROWS * width ? SQLITE_OK : insert(batch, batch->many);
}

int batch_flush(struct batch *batch)
{
	return insert(batch, batch->one);
}

void batch_close(struct batch *batch)
{
	sqlite3_finalize(batch->many);
	arrfree(batch->values);
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "table.h"

#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "json.h"
#include "store/sql.h"

/* Columns are sized to this many rows. The rest stream, so memory stays bounded. */
#define MEASURED_ROWS 10000
#define NS_SUFFIX "_ns"

struct column {
	int width;
	bool is_duration;
	bool is_text;
};

struct table {
	struct column *columns;
	char **cells; /* row after row */
};

static char *duration(double ns)
{
	static const struct {
		double ns;
		const char *name;
	} units[] = { { 1e9, "s" }, { 1e6, "ms" }, { 1e3, "us" } };

	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		if (ns >= units[i].ns)
			return format("%.2f %s", ns / units[i].ns, units[i].name);
	}
	return ns ? format("%.0f ns", ns) : xstrdup("0");
}

static void add_cell(struct table *table, int index, char *text)
{
	struct column *column = &table->columns[index];

	arrput(table->cells, text_for_terminal(text));
	column->width = MAX(column->width, text_width(arrlast(table->cells)));
	free(text);
}

static void add_heading(struct table *table, const char *name, bool humane)
{
	int stem = (int)(strlen(name) - strlen(NS_SUFFIX));
	struct column column = { .is_duration = humane && stem > 0 &&
						!strcmp(name + stem, NS_SUFFIX) };

	arrput(table->columns, column);
	add_cell(table, (int)arrlen(table->columns) - 1,
		 column.is_duration ? format("%.*s", stem, name) : xstrdup(name));
}

static void add_row(struct table *table, sqlite3_stmt *row)
{
	for (int i = 0; i < arrlen(table->columns); i++) {
		int type = sqlite3_column_type(row, i);

		table->columns[i].is_text |= type == SQLITE_TEXT;
		if (type == SQLITE_NULL)
			add_cell(table, i, xstrdup("-"));
		else if (table->columns[i].is_duration)
			add_cell(table, i, duration(sqlite3_column_double(row, i)));
		else
			add_cell(table, i, sql_text(row, i) ?: xstrdup(""));
	}
}

static void flush_rows(struct table *table)
{
	size_t count = arrlenu(table->columns);

	for (size_t i = 0; i < arrlenu(table->cells); i++) {
		const struct column *column = &table->columns[i % count];
		int padding = column->width - text_width(table->cells[i]);
		bool last = i % count == count - 1;

		printf("%*s%s%*s%s", column->is_text ? 0 : padding, "", table->cells[i],
		       column->is_text && !last ? padding : 0, "", last ? "\n" : "  ");
		free(table->cells[i]);
	}
	arrfree(table->cells);
}

int print_table_text(sqlite3_stmt *statement, bool humane)
{
	int result = sqlite3_step(statement), count = sqlite3_column_count(statement);
	struct table table = { 0 };

	if (!count || (result != SQLITE_ROW && result != SQLITE_DONE))
		return result;
	for (int i = 0; i < count; i++)
		add_heading(&table, sqlite3_column_name(statement, i), humane);
	for (; result == SQLITE_ROW; result = sqlite3_step(statement)) {
		add_row(&table, statement);
		if (arrlen(table.cells) / count >= MEASURED_ROWS)
			flush_rows(&table);
	}
	flush_rows(&table);
	arrfree(table.columns);
	return result;
}

static json_t *cell_json(sqlite3_stmt *row, int column)
{
	AUTO_FREE char *text = NULL;

	if (sqlite3_column_type(row, column) == SQLITE_INTEGER)
		return json_integer(sqlite3_column_int64(row, column));
	if (sqlite3_column_type(row, column) == SQLITE_FLOAT)
		return json_real(sqlite3_column_double(row, column)) ?: json_null();
	text = sql_text(row, column);
	return json_text(text);
}

/* Two columns of one name both appear, the later with its position added. */
static void print_row_json(sqlite3_stmt *row)
{
	json_t *object = json_object();

	for (int i = 0; i < sqlite3_column_count(row); i++) {
		const char *name = sqlite3_column_name(row, i);
		AUTO_FREE char *key = text_from_bytes(name, strlen(name));

		if (json_object_get(object, key))
			append(&key, ":%d", i + 1);
		json_object_set_new(object, key, cell_json(row, i));
	}
	json_dumpf(object, stdout, JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));
	json_decref(object);
}

int print_table_json(sqlite3_stmt *statement)
{
	int result = sqlite3_step(statement);

	if (result != SQLITE_ROW && result != SQLITE_DONE)
		return result;
	putchar('[');
	for (bool first = true; result == SQLITE_ROW; first = false) {
		fputs(first ? "\n  " : ",\n  ", stdout);
		print_row_json(statement);
		result = sqlite3_step(statement);
	}
	puts("\n]");
	return result;
}

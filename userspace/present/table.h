/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The rows of a statement on stdout. Both give SQLite's last result, SQLITE_DONE if all is well. */
#ifndef SNAG_PRESENT_TABLE_H
#define SNAG_PRESENT_TABLE_H

#include <sqlite3.h>
#include <stdbool.h>

/* `humane` writes the columns that end in "_ns" as durations. */
int print_table_text(sqlite3_stmt *statement, bool humane);
/* An array with an object for each row. */
int print_table_json(sqlite3_stmt *statement);

#endif

// SPDX-License-Identifier: GPL-2.0-or-later
#include "rows.h"

#include "base/assets.h"
#include "base/error.h"
#include "present/anomalies_json.h"
#include "present/verdict.h"
#include "store/sql.h"

static sqlite3_stmt *prepare(const struct recording *recording, char *query)
{
	sqlite3_stmt *rows = NULL;

	sqlite3_prepare_v2(recording->db, query, -1, &rows, NULL);
	sqlite3_free(query);
	return rows;
}

static bool has_time(const struct recording *recording, const char *view)
{
	AUTO_FINALIZE sqlite3_stmt *rows =
		prepare(recording, sqlite3_mprintf("SELECT t FROM \"%w\"", view));

	return rows;
}

sqlite3_stmt *rows_of_view(const struct recording *recording, const char *view, bool with_host)
{
	AUTO_FREE char *host = recording_fact(recording, "hostname");
	AUTO_FREE char *target = recording_fact(recording, "target");
	struct span span;

	if (!with_host)
		return prepare(recording, sqlite3_mprintf("SELECT * FROM \"%w\"", view));
	recording_span(recording, &span);
	return prepare(recording,
		       sqlite3_mprintf("SELECT %Q AS host, %Q AS target, "
				       "CAST(%.3f + %s AS INTEGER) AS time, * FROM \"%w\"",
				       host ?: "", target ?: "", span.from_s,
				       has_time(recording, view) ? "t" : "0", view));
}

bool is_diagnosis_view(const char *view)
{
	return sql_has(asset_rows_sql, view);
}

int with_diagnosis_rows(const struct diagnosis *diagnosis, const char *view,
			const struct recording *recording, int (*print)(sqlite3_stmt *rows))
{
	AUTO_FINALIZE sqlite3_stmt *rows = sql_prepare(recording->db, asset_rows_sql, view);
	json_t *verdict = verdict_json(diagnosis);

	json_object_set_new(verdict, "points",
			    points_json(diagnosis->model, &diagnosis->anomalies));
	sqlite3_bind_text(rows, 1, json_dumps(verdict, JSON_REAL_PRECISION(15)), -1, free);
	sqlite3_bind_text(rows, 2, diagnosis->model->hosts->name, -1, NULL);
	sqlite3_bind_text(rows, 3, recording_fact(recording, "target") ?: xstrdup(""), -1, free);
	json_decref(verdict);
	return rows && print(rows) == SQLITE_DONE ? 0 : recording_fail(recording);
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "recording.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>

#include "base/assets.h"
#include "base/clock.h"
#include "base/console.h"
#include "base/error.h"
#include "base/files.h"
#include "base/units.h"
#include "sql.h"

#define APPLICATION_ID 0x736e6167 /* "snag" */
/* The recorder holds the file only for the moment of a commit. */
#define READER_PATIENCE_MS 5000
/* A file whose next interval is this late has no recorder any more. */
#define QUIET_S 60
#define PAGE_BYTES 4096
#define STEPS_PER_PROGRESS 200000

static struct recording *recording_new(const char *name)
{
	struct recording *recording = xcalloc(1, sizeof(*recording));

	recording->name = xstrdup(name);
	recording->fd = -1;
	return recording;
}

/* SQLite gives some names, such as ":memory:" and "file:...", a meaning of its own. */
static int open_database(struct recording *recording, const char *path)
{
	AUTO_FREE char *plain = format("%s%s", !*path || *path == '/' ? "" : "./", path);

	/* These spare a lock for each page and allocation. Only the first call takes effect. */
	sqlite3_config(SQLITE_CONFIG_SINGLETHREAD);
	sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
	return sqlite3_open_v2(plain, &recording->db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX,
			       NULL);
}

static int fail_to_create(const char *path, int error)
{
	if (error == EEXIST) {
		fail("%s already exists", path);
		return remedy("name another file with -o, or replace it with --force");
	}
	fail("cannot write %s: %s", path, strerror(error));
	return remedy("name a file in a writable directory with -o");
}

int recording_check_path(const char *path, bool replace)
{
	AUTO_FREE char *copy = xstrdup(path);
	struct stat facts;

	if (!*path)
		return fail_to_create("''", ENOENT);
	if (!lstat(path, &facts)) {
		if (!S_ISREG(facts.st_mode)) {
			fail("%s exists and is not a regular file", path);
			return remedy("name another file with -o");
		}
		if (!replace)
			return fail_to_create(path, EEXIST);
	}
	return access(dirname(copy), W_OK) ? fail_to_create(path, errno) : 0;
}

static void set_aside(struct recording *recording)
{
	recording->replaced = format("%s.%d~", recording->name, getpid());
	if (rename(recording->name, recording->replaced)) {
		free(recording->replaced);
		recording->replaced = NULL;
	}
}

void recording_forget_replaced(struct recording *recording)
{
	if (recording->replaced)
		unlink(recording->replaced);
	free(recording->replaced);
	recording->replaced = NULL;
}

static int create_file(struct recording *recording, const char *path, bool replace)
{
	if (recording_check_path(path, replace))
		return -1;
	if (replace)
		set_aside(recording);
	recording->fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (recording->fd < 0)
		return fail_to_create(path, errno);
	give_to_sudo_user(recording->fd);
	return 0;
}

/*
 * Nothing is synced until the end: the disk may be the very one under study. Keeping
 * the journal would be cheaper, but in /tmp root may not reopen one that it gave away.
 */
static int create_schema(sqlite3 *db)
{
	AUTO_FREE char *script = format("PRAGMA synchronous = OFF; PRAGMA page_size = %d; BEGIN;"
					"PRAGMA application_id = %d; PRAGMA user_version = %d;"
					"%s %s COMMIT;",
					PAGE_BYTES, APPLICATION_ID, RECORDING_FORMAT,
					asset_schema_sql, asset_views_sql);

	return sqlite3_exec(db, script, NULL, NULL, NULL);
}

struct recording *recording_create(const char *path, bool replace)
{
	struct recording *recording = recording_new(path ? path : "the recording");

	if (path && create_file(recording, path, replace)) {
		recording_discard(recording);
		return NULL;
	}
	if (open_database(recording, path ? path : "") || create_schema(recording->db)) {
		fail("cannot write %s: %s", recording->name, sqlite3_errmsg(recording->db));
		remedy("name a file on a local disk with free space with -o");
		recording_discard(recording);
		return NULL;
	}
	return recording;
}

/* Gives its path. /tmp is often in memory. */
static char *make_scratch_file(struct recording *recording)
{
	const char *directory = getenv("TMPDIR");
	char *path = format("%s/snag.XXXXXX", directory && *directory ? directory : "/var/tmp");

	recording->is_unhurried = true;
	recording->fd = mkostemp(path, O_CLOEXEC);
	if (recording->fd >= 0)
		return path;
	fail("cannot make the temporary file %s: %s", path, strerror(errno));
	remedy("set TMPDIR to a writable directory");
	free(path);
	return NULL;
}

/* SQLite needs the name only to open the file, provided that it keeps no journal. */
static struct recording *open_nameless(const char *name)
{
	struct recording *recording = recording_new(name);
	AUTO_FREE char *path = make_scratch_file(recording);
	int err = !path;

	if (path) {
		err = open_database(recording, path) ? recording_fail(recording) : 0;
		unlink(path);
	}
	if (!err)
		return recording;
	recording_close(recording);
	return NULL;
}

struct recording *recording_create_scratch(const char *name)
{
	struct recording *recording = open_nameless(name);

	if (!recording ||
	    (!sqlite3_exec(recording->db, "PRAGMA journal_mode = OFF", NULL, NULL, NULL) &&
	     !create_schema(recording->db)))
		return recording;
	fail("cannot write a temporary file: %s", sqlite3_errmsg(recording->db));
	remedy("set TMPDIR to a directory with room");
	recording_close(recording);
	return NULL;
}

static int fail_not_recording(const char *name)
{
	fail("%s is not a snag recording", name);
	return remedy("give a file that 'snag record' made");
}

int recording_fail(const struct recording *recording)
{
	if (sqlite3_errcode(recording->db) == SQLITE_NOTADB)
		return fail_not_recording(recording->name);
	fail("cannot read %s: %s", recording->name, sqlite3_errmsg(recording->db));
	return remedy("it may be damaged or cut short: fetch it again");
}

static int check_format(const struct recording *recording)
{
	AUTO_FINALIZE sqlite3_stmt *header = NULL;
	int version;

	sqlite3_prepare_v2(recording->db,
			   "SELECT * FROM pragma_application_id, pragma_user_version", -1, &header,
			   NULL);
	if (!header || sqlite3_step(header) != SQLITE_ROW)
		return recording_fail(recording);
	version = sqlite3_column_int(header, 1);
	if (sqlite3_column_int(header, 0) != APPLICATION_ID || version < 1)
		return fail_not_recording(recording->name);
	if (version > RECORDING_FORMAT) {
		fail("%s has format %d, and this snag reads up to format %d", recording->name,
		     version, RECORDING_FORMAT);
		return remedy("upgrade snag");
	}
	return 0;
}

static int check_readable(const char *path)
{
	struct stat facts;

	if (stat(path, &facts) || access(path, R_OK)) {
		int error = errno;

		fail("cannot read %s: %s", path, strerror(error));
		return remedy(error == EACCES ? "run snag as its owner" : "check the path");
	}
	return S_ISREG(facts.st_mode) ? 0 : fail_not_recording(path);
}

/* 0 on failure. */
static int64_t ask_number(const struct recording *recording, const char *query)
{
	AUTO_FINALIZE sqlite3_stmt *row = NULL;

	sqlite3_prepare_v2(recording->db, query, -1, &row, NULL);
	return row && sqlite3_step(row) == SQLITE_ROW ? sqlite3_column_int64(row, 0) : 0;
}

int64_t recording_size_bytes(const struct recording *recording)
{
	return ask_number(recording, "PRAGMA page_count") * PAGE_BYTES;
}

bool recording_is_sound(const struct recording *recording)
{
	return ask_number(recording, "SELECT quick_check = 'ok' FROM pragma_quick_check(1)");
}

char *recording_fact(const struct recording *recording, const char *key)
{
	AUTO_FINALIZE sqlite3_stmt *row = NULL;

	sqlite3_prepare_v2(recording->db, "SELECT value FROM meta WHERE key = ?", -1, &row, NULL);
	sqlite3_bind_text(row, 1, key, -1, NULL);
	return row && sqlite3_step(row) == SQLITE_ROW ? sql_text(row, 0) : NULL;
}

bool recording_span(const struct recording *recording, struct span *span)
{
	int64_t from_ns =
		ask_number(recording, "SELECT min(end_wall_ns - end_ns + start_ns) FROM ticks");
	int64_t to_ns = ask_number(recording, "SELECT max(end_wall_ns) FROM ticks");

	*span = (struct span){ (double)from_ns / 1e9, (double)to_ns / 1e9 };
	return to_ns;
}

static char **list_views(const struct recording *recording)
{
	AUTO_FINALIZE sqlite3_stmt *row = NULL;
	char **names = NULL;

	sqlite3_prepare_v2(
		recording->db,
		"SELECT name FROM sqlite_temp_master WHERE type = 'view' AND name NOT GLOB '_*'",
		-1, &row, NULL);
	while (row && sqlite3_step(row) == SQLITE_ROW)
		arrput(names, sql_text(row, 0));
	return names;
}

bool recording_has_view(const struct recording *recording, const char *name)
{
	char **names = list_views(recording);
	bool has = false;

	arr_each(each, names)
		has |= !strcmp(*each, name);
	free_texts(names);
	return has;
}

void recording_suggest_views(const struct recording *recording)
{
	char **names = list_views(recording);
	AUTO_FREE char *list = xstrdup("");

	arr_each(name, names)
		append(&list, "%s%s", name > names ? ", " : "", *name);
	remedy("the views are %s", list);
	free_texts(names);
}

int recording_keep_last(struct recording *recording, int intervals)
{
	int64_t horizon = ask_number(recording, "SELECT max(id) FROM ticks") - intervals;

	for (const char *rest = asset_forget_sql; horizon > 0 && strchr(rest, ';');) {
		AUTO_FINALIZE sqlite3_stmt *statement = NULL;

		if (sqlite3_prepare_v2(recording->db, rest, -1, &statement, &rest) ||
		    sqlite3_bind_int64(statement, 1, horizon) ||
		    sqlite3_step(statement) != SQLITE_DONE)
			return recording_fail(recording);
	}
	return 0;
}

static int show_reading(void *context)
{
	const struct recording *recording = context;
	int pages, unused;

	if (progress_is_due() &&
	    !sqlite3_db_status(recording->db, SQLITE_DBSTATUS_CACHE_MISS, &pages, &unused, 0)) {
		AUTO_FREE char *size = human_size((double)pages * PAGE_BYTES);

		progress("reading %s: %s so far", recording->name, size);
	}
	return 0;
}

static int check_tables(const struct recording *recording)
{
	AUTO_FINALIZE sqlite3_stmt *row = NULL;

	sqlite3_prepare_v2(recording->db,
			   "SELECT 1 FROM sqlite_master WHERE (type = 'view' OR rootpage = 0) "
			   "AND instr(?, 'CREATE TABLE ' || lower(name) || ' (')",
			   -1, &row, NULL);
	sqlite3_bind_text(row, 1, asset_schema_sql, -1, NULL);
	if (row && sqlite3_step(row) == SQLITE_ROW)
		return fail_not_recording(recording->name);
	return row && !sqlite3_reset(row) ? 0 : recording_fail(recording);
}

/* A stranger's view or virtual table may never end, so none is run. */
static void distrust_views(sqlite3 *db)
{
	static const char *modules[] = { "json_each", "json_tree", NULL };

	sqlite3_db_config(db, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
	sqlite3_drop_modules(db, modules);
}

int recording_add_views(struct recording *recording)
{
	AUTO_FREE char *script = NULL;
	const char *rest = asset_views_sql;

	if (!recording->lacks_views)
		return 0;
	script = xstrdup("PRAGMA query_only = OFF;");
	for (const char *view; (view = strstr(rest, "\nCREATE VIEW "));
	     rest = view + strlen("\nCREATE"))
		append(&script, "%.*s\nCREATE TEMP", (int)(view - rest), rest);
	append(&script, "%s PRAGMA query_only = ON", rest);
	if (sqlite3_exec(recording->db, script, NULL, NULL, NULL))
		return recording_fail(recording);
	recording->lacks_views = false;
	return 0;
}

static int begin_reading(struct recording *recording)
{
	sqlite3_busy_timeout(recording->db, READER_PATIENCE_MS);
	sqlite3_db_config(recording->db, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
	sqlite3_db_config(recording->db, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
	sqlite3_progress_handler(recording->db, STEPS_PER_PROGRESS, show_reading, recording);
	sqlite3_limit(recording->db, SQLITE_LIMIT_ATTACHED, 0);
	distrust_views(recording->db);
	recording->lacks_views = true;
	/* One transaction, so that a file that is still being recorded reads as of one moment. */
	if (sqlite3_exec(recording->db, "PRAGMA query_only = ON; BEGIN", NULL, NULL, NULL))
		return recording_fail(recording);
	return check_format(recording) ?: check_tables(recording);
}

void recording_let_go(struct recording *recording)
{
	sqlite3_exec(recording->db, "COMMIT", NULL, NULL, NULL);
}

struct recording *recording_copy(const struct recording *source, const char *name)
{
	struct recording *copy = recording_create_scratch(name);
	sqlite3_backup *backup;
	int result;

	if (!copy)
		return NULL;
	backup = sqlite3_backup_init(copy->db, "main", source->db, "main");
	result = backup ? sqlite3_backup_step(backup, -1) : SQLITE_ERROR;
	if (sqlite3_backup_finish(backup) || result != SQLITE_DONE) {
		fail("cannot copy %s: %s", source->name, sqlite3_errmsg(copy->db));
		remedy("check that it is whole, and that TMPDIR has room");
	} else if (!begin_reading(copy) && !recording_add_views(copy)) {
		return copy;
	}
	recording_close(copy);
	return NULL;
}

static bool may_be_growing(const struct recording *recording)
{
	int64_t interval_ns = ask_number(recording, "SELECT max(end_ns - start_ns) FROM ticks");
	struct stat facts;

	return recording->fd < 0 && !stat(recording->name, &facts) &&
	       wall_s() - (double)facts.st_mtime < QUIET_S + (double)interval_ns / NS_PER_S;
}

void recording_detach(struct recording *recording)
{
	struct recording *copy =
		may_be_growing(recording) ? recording_copy(recording, recording->name) : NULL;
	struct recording original = *recording;

	if (!copy)
		return;
	*recording = *copy;
	*copy = original;
	sqlite3_progress_handler(recording->db, STEPS_PER_PROGRESS, show_reading, recording);
	recording_close(copy);
}

/* Opened for writing where that is allowed, so that SQLite can undo a commit that was cut off. */
static int open_to_read(struct recording *recording)
{
	if (check_readable(recording->name))
		return -1;
	if (open_database(recording, recording->name))
		return recording_fail(recording);
	return begin_reading(recording);
}

struct recording *recording_open_scratch(const char *name, int (*fill)(int fd, void *context),
					 void *context)
{
	struct recording *recording = open_nameless(name);

	if (!recording || (!fill(recording->fd, context) && !begin_reading(recording) &&
			   !recording_add_views(recording)))
		return recording;
	recording_close(recording);
	return NULL;
}

struct recording *recording_open_tables(const char *path)
{
	struct recording *recording = recording_new(path);

	if (!open_to_read(recording))
		return recording;
	recording_close(recording);
	return NULL;
}

struct recording *recording_open(const char *path)
{
	struct recording *recording = recording_open_tables(path);

	if (!recording || !recording_add_views(recording))
		return recording;
	recording_close(recording);
	return NULL;
}

int recording_close(struct recording *recording)
{
	int err = 0;

	if (!recording)
		return 0;
	sqlite3_close(recording->db);
	if (recording->fd >= 0) {
		if (!recording->is_unhurried && fsync(recording->fd))
			err = fail_to_create(recording->name, errno);
		close(recording->fd);
	}
	free(recording->name);
	free(recording->replaced);
	free(recording);
	return err;
}

void recording_discard(struct recording *recording)
{
	if (recording->fd >= 0)
		unlink(recording->name);
	if (recording->replaced)
		rename(recording->replaced, recording->name);
	recording_close(recording);
}

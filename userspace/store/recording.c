// SPDX-License-Identifier: GPL-2.0-or-later
#include "recording.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/assets.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/files.h"
#include "guard.h"
#include "sql.h"
#include "vfs.h"

#define APPLICATION_ID 0x736e6167 /* "snag" */
/* The recorder holds the file only for the moment of a commit. */
#define READER_PATIENCE_MS 5000
/* A file whose next interval is this late has no recorder any more. */
#define QUIET_S 60
/* A recording that is not kept touches no disk until it is this large. */
#define UNKEPT_CACHE_KB "32768"

static struct recording *recording_new(const char *name)
{
	struct recording *recording = xcalloc(1, sizeof(*recording));

	recording->name = xstrdup(name);
	recording->fd = -1;
	return recording;
}

static int fail_to_create(const char *path, int error)
{
	if (error == EEXIST) {
		fail("%s already exists", path);
		return remedy("name another file with -o, or replace it with --force");
	}
	fail("cannot write %s: %s", path, destination_error(error));
	return remedy("name a file in a writable directory with -o");
}

static int find_place(struct destination *place, const char *path, bool replace)
{
	struct stat facts;

	if (!*path)
		return fail_to_create("''", ENOENT);
	if (!destination_find(place, path))
		return fail_to_create(path, errno);
	if (!fstatat(place->directory, place->name, &facts, AT_SYMLINK_NOFOLLOW)) {
		if (!S_ISREG(facts.st_mode)) {
			fail("%s exists and is not a regular file", path);
			return remedy("name another file with -o");
		}
		if (!replace)
			return fail_to_create(path, EEXIST);
	}
	return faccessat(place->directory, ".", W_OK, 0) ? fail_to_create(path, errno) : 0;
}

int recording_check_path(const char *path, bool replace)
{
	AUTO_DESTINATION struct destination place = { 0 };

	return find_place(&place, path, replace);
}

static void set_aside(struct recording *recording)
{
	const struct destination *place = &recording->place;

	recording->replaced = format("%s.%d~", place->name, getpid());
	if (renameat(place->directory, place->name, place->directory, recording->replaced)) {
		free(recording->replaced);
		recording->replaced = NULL;
	}
}

void recording_forget_replaced(struct recording *recording)
{
	if (recording->replaced)
		unlinkat(recording->place.directory, recording->replaced, 0);
	free(recording->replaced);
	recording->replaced = NULL;
}

static int create_file(struct recording *recording, const char *path, bool replace)
{
	struct destination *place = &recording->place;

	if (find_place(place, path, replace))
		return -1;
	if (replace)
		set_aside(recording);
	recording->fd =
		openat(place->directory, place->name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (recording->fd < 0)
		return fail_to_create(path, errno);
	/* Or reading a page back would be a write, and might wait for the disk. */
	fcntl(recording->fd, F_SETFL, O_NOATIME);
	give_to_sudo_user(recording->fd);
	recording->spool = spool_open(recording->fd, place);
	return 0;
}

static int create_schema(sqlite3 *db)
{
	AUTO_FREE char *script = format("PRAGMA page_size = %d; BEGIN;"
					"PRAGMA application_id = %d; PRAGMA user_version = %d;"
					"%s %s COMMIT;",
					PAGE_BYTES, APPLICATION_ID, RECORDING_FORMAT,
					asset_schema_sql, asset_views_sql);

	return sqlite3_exec(db, script, NULL, NULL, NULL);
}

static int open_new(struct recording *recording)
{
	if (recording->spool)
		return vfs_open_spool(recording->spool, &recording->db);
	if (vfs_open_path("", &recording->db))
		return -1;
	return sqlite3_exec(recording->db,
			    "PRAGMA journal_mode = MEMORY; PRAGMA cache_size = -" UNKEPT_CACHE_KB,
			    NULL, NULL, NULL);
}

struct recording *recording_create(const char *path, bool replace)
{
	struct recording *recording = recording_new(path ? path : "the recording");

	if (path && create_file(recording, path, replace)) {
		recording_discard(recording);
		return NULL;
	}
	if (open_new(recording) || create_schema(recording->db)) {
		fail("cannot write %s: %s", recording->name, recording_write_error(recording));
		remedy("name a file on a local disk with free space with -o");
		recording_discard(recording);
		return NULL;
	}
	return recording;
}

const char *recording_write_error(const struct recording *recording)
{
	int error = recording->spool ? spool_error(recording->spool) : 0;

	return error ? spool_strerror(error) : sqlite3_errmsg(recording->db);
}

bool recording_has_settled(const struct recording *recording)
{
	return !recording->spool || spool_has_settled(recording->spool);
}

bool recording_disk_has_answered(const struct recording *recording)
{
	return !recording->spool || spool_disk_has_answered(recording->spool);
}

/* Gives its path. /tmp is often in memory. */
static char *make_scratch_file(struct recording *recording)
{
	const char *directory = getenv("TMPDIR");
	char *path = format("%s/snag.XXXXXX", directory && *directory ? directory : "/var/tmp");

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
		err = vfs_open_path(path, &recording->db) ? recording_fail(recording) : 0;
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
	    (!sqlite3_exec(recording->db, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF",
			   NULL, NULL, NULL) &&
	     !create_schema(recording->db)))
		return recording;
	fail("cannot write a temporary file: %s", sqlite3_errmsg(recording->db));
	remedy("set TMPDIR to a directory with room");
	recording_close(recording);
	return NULL;
}

int fail_not_recording(const char *name)
{
	fail("%s is not a snag recording", name);
	return remedy("give a file that 'snag record' made");
}

int recording_fail(const struct recording *recording)
{
	if (sqlite3_errcode(recording->db) == SQLITE_NOTADB)
		return fail_not_recording(recording->name);
	if (sqlite3_errcode(recording->db) == SQLITE_INTERRUPT) {
		fail("%s takes far more work to read than a recording of its size",
		     recording->name);
		return remedy("it is damaged, or was made to do harm: fetch it again");
	}
	fail("cannot read %s: %s", recording->name, sqlite3_errmsg(recording->db));
	return remedy("it may be damaged or cut short: fetch it again");
}

/* Not through pragma_user_version and its like: a file's own table of that name would be read. */
static int check_format(const struct recording *recording)
{
	int version;

	if (sqlite3_exec(recording->db, "SELECT 1 FROM sqlite_master LIMIT 1", NULL, NULL, NULL))
		return recording_fail(recording);
	version = (int)sql_number(recording->db, "PRAGMA user_version");
	if (sql_number(recording->db, "PRAGMA application_id") != APPLICATION_ID || version < 1)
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

static int begin_reading(struct recording *recording)
{
	sqlite3_busy_timeout(recording->db, READER_PATIENCE_MS);
	guard_begin(recording);
	recording->lacks_views = true;
	/* One transaction, so that a file that is still being recorded reads as of one moment. */
	if (sqlite3_exec(recording->db, "PRAGMA query_only = ON; BEGIN", NULL, NULL, NULL))
		return recording_fail(recording);
	return check_format(recording) ?: guard_check(recording);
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
	int64_t interval_ns = sql_number(recording->db, "SELECT max(end_ns - start_ns) FROM ticks");
	struct stat facts;

	return recording->fd < 0 && !stat(recording->name, &facts) &&
	       wall_s() - (double)facts.st_mtime < QUIET_S + (double)interval_ns / NS_PER_S;
}

void recording_detach(struct recording *recording)
{
	struct recording *copy, original;

	if (!recording || !may_be_growing(recording))
		return;
	copy = recording_copy(recording, recording->name);
	if (!copy)
		return;
	original = *recording;
	*recording = *copy;
	*copy = original;
	recording_close(copy);
}

/* Opened for writing where that is allowed, so that SQLite can undo a commit that was cut off. */
static int open_to_read(struct recording *recording)
{
	if (check_readable(recording->name))
		return -1;
	if (vfs_open_path(recording->name, &recording->db))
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

/* Gives the spool's error. */
static int release(struct recording *recording)
{
	int error;

	sqlite3_close(recording->db);
	error = recording->spool ? spool_close(recording->spool) : 0;
	cleanup_fd(&recording->fd);
	return error;
}

static void recording_free(struct recording *recording)
{
	destination_clear(&recording->place);
	free(recording->guard);
	free(recording->name);
	free(recording->replaced);
	free(recording);
}

int recording_close(struct recording *recording)
{
	int error;

	if (!recording)
		return 0;
	error = release(recording);
	if (error) {
		fail("cannot write %s: %s", recording->name, spool_strerror(error));
		remedy(WRITE_REMEDY);
	}
	recording_free(recording);
	return error ? -1 : 0;
}

void recording_discard(struct recording *recording)
{
	const struct destination *place = &recording->place;

	release(recording);
	if (recording->spool)
		unlinkat(place->directory, place->name, 0);
	if (recording->replaced)
		renameat(place->directory, recording->replaced, place->directory, place->name);
	recording_free(recording);
}

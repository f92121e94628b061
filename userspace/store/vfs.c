// SPDX-License-Identifier: GPL-2.0-or-later
#include "vfs.h"

#include <string.h>

#include "base/memory.h"

struct spooled_file {
	sqlite3_file base;
	struct spool *spool;
};

static sqlite3_vfs *system_vfs, wary_vfs, spooled_vfs;
static struct spool *spool_to_open;

static struct spool *spool_of(sqlite3_file *file)
{
	return ((struct spooled_file *)file)->spool;
}

static int spooled_read(sqlite3_file *file, void *to, int size, sqlite3_int64 at)
{
	if (at >= spool_pages(spool_of(file)) * PAGE_BYTES) {
		memset(to, 0, size);
		return SQLITE_IOERR_SHORT_READ;
	}
	return spool_read(spool_of(file), at, to, size) ? SQLITE_IOERR_READ : SQLITE_OK;
}

static int spooled_write(sqlite3_file *file, const void *from, int size, sqlite3_int64 at)
{
	if (size != PAGE_BYTES || spool_write(spool_of(file), at / PAGE_BYTES, from))
		return SQLITE_IOERR_WRITE;
	return SQLITE_OK;
}

static int spooled_truncate(sqlite3_file *file, sqlite3_int64 size)
{
	spool_truncate(spool_of(file), size / PAGE_BYTES);
	return SQLITE_OK;
}

/* SQLite syncs the file just when its pages are of one transaction. */
static int spooled_sync(sqlite3_file *file, int flags)
{
	return spool_commit(spool_of(file)) ? SQLITE_IOERR_FSYNC : SQLITE_OK;
}

static int spooled_size(sqlite3_file *file, sqlite3_int64 *size)
{
	*size = spool_pages(spool_of(file)) * PAGE_BYTES;
	return SQLITE_OK;
}

static int nothing(sqlite3_file *file)
{
	return 0;
}

static int no_lock(sqlite3_file *file, int level)
{
	return SQLITE_OK;
}

static int no_control(sqlite3_file *file, int op, void *argument)
{
	return SQLITE_NOTFOUND;
}

static int open_spooled(sqlite3_vfs *vfs, const char *name, sqlite3_file *file, int flags, int *got)
{
	static const sqlite3_io_methods methods = {
		.iVersion = 1,
		.xClose = nothing,
		.xRead = spooled_read,
		.xWrite = spooled_write,
		.xTruncate = spooled_truncate,
		.xSync = spooled_sync,
		.xFileSize = spooled_size,
		.xLock = no_lock,
		.xUnlock = no_lock,
		.xFileControl = no_control,
		.xDeviceCharacteristics = nothing,
	};

	if (!name)
		return system_vfs->xOpen(system_vfs, name, file, flags, got);
	*(struct spooled_file *)file = (struct spooled_file){ { NULL }, spool_to_open };
	if (!(flags & SQLITE_OPEN_MAIN_DB))
		return SQLITE_CANTOPEN;
	file->pMethods = &methods;
	return SQLITE_OK;
}

static int nothing_exists(sqlite3_vfs *vfs, const char *name, int flags, int *exists)
{
	*exists = 0;
	return SQLITE_OK;
}

static int same_name(sqlite3_vfs *vfs, const char *name, int size, char *full)
{
	snprintf(full, size, "%s", name);
	return SQLITE_OK;
}

/* A stranger's journal may name any file as its super-journal, which SQLite would then delete. */
static int open_warily(sqlite3_vfs *vfs, const char *name, sqlite3_file *file, int flags, int *got)
{
	file->pMethods = NULL;
	if (flags & SQLITE_OPEN_SUPER_JOURNAL)
		return SQLITE_CANTOPEN;
	return system_vfs->xOpen(system_vfs, name, file, flags, got);
}

static void set_up(void)
{
	/* These spare a lock for each page and allocation. */
	sqlite3_config(SQLITE_CONFIG_SINGLETHREAD);
	sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
	system_vfs = sqlite3_vfs_find(NULL);
	wary_vfs = spooled_vfs = *system_vfs;
	wary_vfs.zName = "wary";
	wary_vfs.xOpen = open_warily;
	spooled_vfs.zName = "spooled";
	spooled_vfs.xOpen = open_spooled;
	spooled_vfs.xAccess = nothing_exists;
	spooled_vfs.xFullPathname = same_name;
	sqlite3_vfs_register(&wary_vfs, false);
	sqlite3_vfs_register(&spooled_vfs, false);
}

static int open_with(const sqlite3_vfs *vfs, const char *name, sqlite3 **db)
{
	if (!system_vfs)
		set_up();
	return sqlite3_open_v2(name, db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, vfs->zName);
}

/* SQLite gives some names, such as ":memory:" and "file:...", a meaning of its own. */
int vfs_open_path(const char *path, sqlite3 **db)
{
	AUTO_FREE char *plain = format("%s%s", !*path || *path == '/' ? "" : "./", path);

	return open_with(&wary_vfs, plain, db);
}

int vfs_open_spool(struct spool *spool, sqlite3 **db)
{
	spool_to_open = spool;
	if (open_with(&spooled_vfs, "spool", db))
		return SQLITE_CANTOPEN;
	return sqlite3_exec(*db, "PRAGMA journal_mode = MEMORY; PRAGMA synchronous = NORMAL", NULL,
			    NULL, NULL);
}

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How SQLite gets at a recording's file. Each gives an SQLite result, and a connection to close. */
#ifndef SNAG_STORE_VFS_H
#define SNAG_STORE_VFS_H

#include <sqlite3.h>

#include "spool.h"

/* An empty path gives a temporary database. */
int vfs_open_path(const char *path, sqlite3 **db);
/* SQLite learns no path, and makes no call that could wait for the disk but to read a page back. */
int vfs_open_spool(struct spool *spool, sqlite3 **db);

#endif

// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Paths, from the process's own descriptor while that is still open, and else
 * from the last few parts that the sensor read. Nothing here touches the file
 * itself, so a dead mount cannot hold the recorder up.
 */
#include <string.h>

#include "base/files.h"
#include "base/text.h"
#include "names.h"
#include "store/words.h"

static char *open_path(const struct snag_file_name_record *record)
{
	char *path = read_link("/proc/%u/fd/%d", record->name.header.owner, record->name.fd);
	const char *leaf = path ? strrchr(path, '/') : NULL;
	size_t length = strnlen(record->parts[0], SNAG_PATH_PART_LEN - 1);

	/* The descriptor may be another file's by now. */
	if (leaf && !strncmp(leaf + 1, record->parts[0], length) &&
	    (!leaf[1 + length] || length == SNAG_PATH_PART_LEN - 1))
		return path;
	free(path);
	return NULL;
}

/* Where the root of a file system is mounted. Gives "" for "/". */
static char *mount_point(uint32_t device)
{
	AUTO_FREE char *mounts = read_text("/proc/self/mountinfo");
	AUTO_FREE char *wanted = format(" %u:%u / ", MAJOR(device), MINOR(device));
	const char *found = mounts ? strstr(mounts, wanted) : NULL;

	if (!found)
		return NULL;
	found += strlen(wanted);
	return format("%.*s", starts_with(found, "/ ") ? 0 : (int)strcspn(found, " "), found);
}

static char *path_of(const struct snag_file_name_record *record)
{
	char *path = open_path(record);
	uint32_t depth = record->depth < SNAG_PATH_DEPTH ? record->depth : SNAG_PATH_DEPTH;

	if (path)
		return path;
	if (record->name.key.object == SNAG_OBJECT_BLOCK_FILE)
		path = xstrdup("/dev");
	else if (record->rooted)
		path = mount_point(record->name.key.space);
	if (!path)
		path = xstrdup("...");
	while (depth--)
		append(&path, "/%.*s", SNAG_PATH_PART_LEN, record->parts[depth]);
	return path;
}

void name_file(const struct snag_file_name_record *record, struct resource_row *file)
{
	const struct snag_key *key = &record->name.key;

	if (key->object == SNAG_OBJECT_ANON) {
		file->type = RESOURCE_ANON;
		file->pid = (int)key->space;
		file->name =
			format("%.*s fd %d", SNAG_PATH_PART_LEN, record->parts[0], record->name.fd);
	} else if (key->object == SNAG_OBJECT_SITE) {
		file->type = RESOURCE_SITE;
		file->name = format("%.*s()", SNAG_PATH_PART_LEN, record->parts[0]);
	} else if (key->object == SNAG_OBJECT_PIPE) {
		file->type = RESOURCE_PIPE;
		file->name = record->depth ? path_of(record) : format("pipe:[%llu]", key->id);
	} else {
		file->type = RESOURCE_FILE;
		file->name = path_of(record);
	}
}

bool name_shared_futex(const struct snag_key *key, struct resource_row *futex)
{
	AUTO_FREE char *maps = read_text("/proc/%u/maps", key->space);

	for_each_line(line, maps) {
		unsigned long long start, end, offset, inode;
		char access[5], device[16];
		int path_at = 0;

		if (sscanf(line, "%llx-%llx %4s %llx %15s %llu %n", &start, &end, access, &offset,
			   device, &inode, &path_at) != 6 ||
		    key->id < start || key->id >= end)
			continue;
		if (access[3] != 's')
			return false;
		line[path_at + strcspn(line + path_at, " ")] = '\0';
		futex->type = RESOURCE_FUTEX;
		futex->name = format("futex %s+0x%llx [%s:%llu]", line + path_at,
				     key->id - start + offset, device, inode);
		return true;
	}
	return false;
}

uint32_t whole_disk(uint32_t device)
{
	AUTO_FREE char *home = format("/sys/dev/block/%u:%u", MAJOR(device), MINOR(device));
	AUTO_FREE char *numbers =
		read_text("%s%s/dev", home, path_exists("%s/partition", home) ? "/.." : "");
	unsigned int major, minor;

	return numbers && sscanf(numbers, "%u:%u", &major, &minor) == 2 ? DEVICE(major, minor) : 0;
}

/* A device-mapper disk goes by the name of its volume, not by "dm-3". */
char *disk_name(uint32_t device)
{
	AUTO_FREE char *home = format("/sys/dev/block/%u:%u", MAJOR(device), MINOR(device));
	AUTO_FREE char *target = read_link("%s", home);
	char *volume = read_text("%s/dm/name", home);

	if (volume)
		return volume;
	return target ? xstrdup(basename(target)) : format("%u:%u", MAJOR(device), MINOR(device));
}

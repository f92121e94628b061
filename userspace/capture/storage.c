// SPDX-License-Identifier: GPL-2.0-or-later
#include "storage.h"

#include <glob.h>
#include <string.h>
#include <sys/param.h>
#include <sys/sysmacros.h>

#include "base/files.h"
#include "base/text.h"

#define MAX_FILES_SEARCHED 256
#define MAX_STACKING 8

/* By how their names begin. */
static const char *const remote_types[] = { "nfs",    "cifs", "smb",   "ceph",	 "9p",	    "afs",
					    "lustre", "gpfs", "fuse.", "beegfs", "virtiofs" };

/* The kernel writes a space as \040, and so on. */
static void unescape(char *text)
{
	for (char *to = text; (*to = *text); to++) {
		if (*text++ == '\\' && strspn(text, "01234567") >= 3) {
			*to = (char)((text[0] - '0') << 6 | (text[1] - '0') << 3 | (text[2] - '0'));
			text += 3;
		}
	}
}

/* Takes the first mount of the whole file system, or else the first of any part. */
static bool search_mounts(char *lines, uint32_t device, struct mount *mount)
{
	char *best = NULL, *rest;

	for_each_line(line, lines) {
		unsigned int major, minor;
		int at = 0;

		if (sscanf(line, "%*d %*d %u:%u %n", &major, &minor, &at) == 2 &&
		    DEVICE(major, minor) == device &&
		    (!best || (!starts_with(best, "/ ") && starts_with(line + at, "/ "))))
			best = line + at;
	}
	rest = best ? strstr(best, " - ") : NULL;
	if (!rest)
		return false;
	rest += strlen(" - ");
	mount->is_whole = !strcmp(strsep(&best, " "), "/");
	mount->point = xstrdup(strsep(&best, " ") ?: "");
	mount->type = xstrdup(strsep(&rest, " ") ?: "");
	mount->source = xstrdup(strsep(&rest, " ") ?: "");
	unescape(mount->point);
	unescape(mount->source);
	return true;
}

bool find_mount(int tid, uint32_t device, struct mount *mount)
{
	AUTO_FREE char *theirs = read_text("/proc/%d/mountinfo", tid);
	AUTO_FREE char *own = NULL;

	*mount = (struct mount){ 0 };
	if (search_mounts(theirs, device, mount))
		return true;
	own = read_text("/proc/self/mountinfo");
	return search_mounts(own, device, mount);
}

void mount_clear(struct mount *mount)
{
	free(mount->point);
	free(mount->type);
	free(mount->source);
}

bool mount_is_remote(const struct mount *mount)
{
	for (size_t i = 0; i < ARRAY_SIZE(remote_types); i++) {
		if (starts_with(mount->type, remote_types[i]))
			return true;
	}
	return false;
}

bool stat_node(const char *path, struct stat *facts)
{
	return starts_with(path, "/dev/") && !strstr(path, "/../") && !stat(path, facts) &&
	       (S_ISBLK(facts->st_mode) || S_ISCHR(facts->st_mode));
}

uint32_t device_of_path(const char *mountinfo, const char *path)
{
	AUTO_FREE char *lines = xstrdup(mountinfo ?: "");
	uint32_t device = 0;
	size_t longest = 0;
	struct stat facts;

	if (stat_node(path, &facts))
		return S_ISBLK(facts.st_mode) ? DEVICE(major(facts.st_rdev), minor(facts.st_rdev)) :
						0;
	for_each_line(line, lines) {
		unsigned int major, minor;
		size_t length;
		int at = 0;

		if (sscanf(line, "%*d %*d %u:%u %*s %n", &major, &minor, &at) != 2)
			continue;
		line[at + strcspn(line + at, " ")] = '\0';
		unescape(line + at);
		length = strlen(line + at);
		if (length >= longest && !strncmp(path, line + at, length) &&
		    (length == 1 || path[length] == '/')) {
			longest = length;
			device = DEVICE(major, minor);
		}
	}
	return device;
}

static uint32_t read_device(const char *directory)
{
	AUTO_FREE char *numbers = read_text("%s%s/dev", directory,
					    path_exists("%s/partition", directory) ? "/.." : "");
	unsigned int major, minor;

	return numbers && sscanf(numbers, "%u:%u", &major, &minor) == 2 ? DEVICE(major, minor) : 0;
}

static char *home_of(uint32_t device)
{
	return format("/sys/dev/block/%u:%u", MAJOR(device), MINOR(device));
}

uint32_t whole_disk(uint32_t device)
{
	AUTO_FREE char *home = home_of(device);

	return read_device(home);
}

/* A device-mapper disk goes by the name of its volume, not by "dm-3". */
char *disk_name(uint32_t device)
{
	AUTO_FREE char *home = home_of(device);
	AUTO_FREE char *target = read_link("%s", home);
	char *volume = read_text("%s/dm/name", home);

	if (volume)
		return volume;
	return target ? xstrdup(basename(target)) : format("%u:%u", MAJOR(device), MINOR(device));
}

static void add_once(uint32_t **devices, uint32_t device)
{
	arr_each(known, *devices) {
		if (*known == device)
			return;
	}
	if (device)
		arrput(*devices, device);
}

static void add_bases(uint32_t **bases, uint32_t device, int depth)
{
	AUTO_FREE char *home = home_of(device);
	AUTO_FREE char *pattern = format("%s/slaves/*", home);
	glob_t below;

	if (depth == MAX_STACKING || glob(pattern, 0, NULL, &below)) {
		add_once(bases, depth ? device : 0);
		return;
	}
	for (size_t i = 0; i < below.gl_pathc; i++)
		add_bases(bases, read_device(below.gl_pathv[i]), depth + 1);
	globfree(&below);
}

uint32_t *disk_bases(uint32_t device)
{
	uint32_t *bases = NULL;

	add_bases(&bases, device, 0);
	return bases;
}

uint32_t *open_disks(int pid)
{
	AUTO_FREE char *mountinfo = read_text("/proc/%d/mountinfo", pid);
	AUTO_ARRAY int *fds = list_numbers("/proc/%d/fd", pid);
	AUTO_ARRAY uint32_t *devices = NULL;
	uint32_t *disks = NULL;

	for (ptrdiff_t i = 0; i < MIN(arrlen(fds), MAX_FILES_SEARCHED); i++) {
		AUTO_FREE char *link = read_link("/proc/%d/fd/%d", pid, fds[i]);

		if (link && *link == '/')
			add_once(&devices, device_of_path(mountinfo, link));
	}
	arr_each(device, devices)
		add_once(&disks, whole_disk(*device));
	return disks;
}

bool read_process_io(int pid, int64_t *read_bytes, int64_t *written_bytes)
{
	AUTO_FREE char *text = read_text("/proc/%d/io", pid);

	return text &&
	       sscanf(text, "%*s %*d %*s %*d %*s %*d %*s %*d read_bytes: %ld write_bytes: %ld",
		      read_bytes, written_bytes) == 2;
}

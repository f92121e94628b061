// SPDX-License-Identifier: GPL-2.0-or-later
#include "mappings.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/errand.h"
#include "base/files.h"
#include "base/task_stat.h"
#include "names.h"
#include "store/words.h"

struct mappings read_mappings(int pid)
{
	struct mappings mappings = { .text = read_text("/proc/%d/maps", living_thread(pid)) };

	for_each_line(line, mappings.text) {
		struct mapping found;
		int path_at = 0;

		if (sscanf(line, "%llx-%llx %4s %llx %15s %llu %n", &found.start, &found.end,
			   found.access, &found.offset, found.device, &found.inode, &path_at) != 6)
			continue;
		found.path = line + path_at;
		arrput(mappings.list, found);
	}
	return mappings;
}

void mappings_clear(struct mappings *mappings)
{
	arrfree(mappings->list);
	free(mappings->text);
}

static int locate(const void *wanted, const void *item)
{
	const struct mapping *mapping = item;
	uint64_t address = *(const uint64_t *)wanted;

	return (address >= mapping->end) - (address < mapping->start);
}

const struct mapping *mapping_at(const struct mappings *mappings, uint64_t address)
{
	const struct mapping *list = mappings->list;

	return list ? bsearch(&address, list, arrlenu(list), sizeof(*list), locate) : NULL;
}

int open_regular(const char *path)
{
	struct stat facts;

	if (stat(path, &facts) || !S_ISREG(facts.st_mode))
		return -1;
	return open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
}

/* map_files has the very file, even one that an upgrade has replaced, but takes CAP_SYS_ADMIN. */
int open_image(int pid, const struct mapping *image)
{
	int tid = living_thread(pid);
	AUTO_FREE char *mapped =
		format("/proc/%d/map_files/%llx-%llx", tid, image->start, image->end);
	AUTO_FREE char *named = format("/proc/%d/root%s", tid, image->path);
	int fd = open_regular(mapped);

	return fd < 0 ? open_regular(named) : fd;
}

struct futex_query {
	struct snag_key key;
	char *name;
};

static void look_up_futex(void *data)
{
	struct futex_query *query = data;
	struct mappings mappings = read_mappings((int)query->key.space);
	const struct mapping *at = mapping_at(&mappings, query->key.id);

	if (at && at->access[3] == 's')
		query->name = format("futex %.*s+0x%llx [%s:%llu]", (int)strcspn(at->path, " "),
				     at->path, query->key.id - at->start + at->offset, at->device,
				     at->inode);
	mappings_clear(&mappings);
}

static void discard_query(void *data)
{
	free(((struct futex_query *)data)->name);
	free(data);
}

bool name_shared_futex(const struct snag_key *key, struct resource_row *futex)
{
	static const struct errand_ops ops = { look_up_futex, discard_query };
	struct futex_query *query = xcalloc(1, sizeof(*query));

	query->key = *key;
	if (!errand_run(&ops, query, (int)key->space))
		return false;
	futex->type = RESOURCE_FUTEX;
	futex->name = query->name;
	free(query);
	return futex->name;
}

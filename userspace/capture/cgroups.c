// SPDX-License-Identifier: GPL-2.0-or-later
#include "cgroups.h"

#include <string.h>

#include "base/files.h"
#include "cgroup_paths.h"
#include "store/words.h"

struct counters {
	long long events; /* negative if the cgroup is gone, or lacks the controller */
	long long ns;
};

struct controller {
	const char *name;
	struct counters (*read)(const char *directory);
	void (*write)(struct writer *writer, row_id cgroup, const struct counters *gained);
};

struct limit {
	char *key; /* the controller's name, and then the directory */
	const struct controller *controller;
	row_id resource;
	struct counters total;
};

static struct counters read_throttling(const char *directory)
{
	AUTO_FREE char *text = read_text("%s/cpu.stat", directory);
	struct counters total = { .events = -1 };

	for_each_line(line, text) {
		sscanf(line, "nr_throttled %lld", &total.events);
		sscanf(line, "throttled_time %lld", &total.ns);
		if (sscanf(line, "throttled_usec %lld", &total.ns) == 1)
			total.ns *= 1000;
	}
	return total;
}

static void write_throttling(struct writer *writer, row_id cgroup, const struct counters *gained)
{
	writer_throttle(writer, cgroup, gained->ns, gained->events);
}

/* In v1, a limit on memory and swap together is tried first, and a hit there counts only there. */
static long long read_swap_limit_hits(const char *directory)
{
	AUTO_FREE char *text = read_text("%s/memory.memsw.failcnt", directory);

	return text ? strtoll(text, NULL, 10) : 0;
}

/* Where memory.events also counts for descendants, the local file is there too. */
long long read_memory_limit_hits(const char *directory)
{
	AUTO_FREE char *text = read_text("%s/memory.events.local", directory)	?:
				       read_text("%s/memory.events", directory) ?:
				       read_text("%s/memory.failcnt", directory);
	long long hits = text ? read_swap_limit_hits(directory) : -1, count;

	for_each_line(line, text) {
		if (sscanf(line, "high %lld", &count) == 1 ||
		    sscanf(line, "max %lld", &count) == 1 || sscanf(line, "%lld", &count) == 1)
			hits += count;
	}
	return hits;
}

static struct counters read_pressure(const char *directory)
{
	return (struct counters){ .events = read_memory_limit_hits(directory) };
}

static void write_pressure(struct writer *writer, row_id cgroup, const struct counters *gained)
{
	writer_pressure(writer, cgroup, gained->events);
}

static const struct controller controllers[] = {
	{ "cpu", read_throttling, write_throttling },
	{ "memory", read_pressure, write_pressure },
};

static const char *directory_of(const struct limit *limit)
{
	return strchr(limit->key, '/');
}

/* Gives the cgroup's row, or 0 if it has no such controller. */
static row_id watch(struct cgroups *cgroups, struct writer *writer, struct limit limit,
		    const char *path)
{
	struct resource_row row = { .type = RESOURCE_CGROUP, .name = (char *)(*path ? path : "/") };

	if (!cgroups->limits)
		sh_new_strdup(cgroups->limits);
	if (shgeti(cgroups->limits, limit.key) >= 0)
		return shgets(cgroups->limits, limit.key).resource;
	limit.total = limit.controller->read(directory_of(&limit));
	if (limit.total.events < 0)
		return 0;
	limit.resource = writer_resource(writer, &row);
	shputs(cgroups->limits, limit);
	return limit.resource;
}

/* In a container, the root of what is visible may have a limit too. */
static void join_ancestors(struct cgroups *cgroups, struct writer *writer, int pid,
			   const struct controller *controller, const char *lines)
{
	bool is_unified;
	AUTO_FREE char *path = cgroup_under(lines, controller->name, &is_unified);

	for (char *end = path ? path + strlen(path) * (strlen(path) > 1) : NULL; end;
	     end = strrchr(path, '/')) {
		AUTO_FREE char *key = NULL;
		row_id cgroup;

		*end = '\0';
		key = format("%s" CGROUP_ROOT "/%s%s", controller->name,
			     is_unified ? "" : controller->name, path);
		cgroup = watch(cgroups, writer,
			       (struct limit){ .key = key, .controller = controller }, path);
		if (cgroup)
			writer_cgroup_member(writer, cgroup, pid);
	}
}

bool cgroups_locate(struct cgroups *cgroups, struct writer *writer, int pid, size_t *seen)
{
	AUTO_FREE char *text = read_cgroups(pid);
	size_t hash = text ? stbds_hash_string(text, 0) : *seen;

	if (hash == *seen)
		return false;
	*seen = hash;
	for (size_t i = 0; i < ARRAY_SIZE(controllers); i++)
		join_ancestors(cgroups, writer, pid, &controllers[i], text);
	return true;
}

void cgroups_close(struct cgroups *cgroups, struct writer *writer)
{
	for (ptrdiff_t i = shlen(cgroups->limits); i--;) {
		struct limit *limit = &cgroups->limits[i];
		struct counters now = limit->controller->read(directory_of(limit));
		struct counters gained = { now.events - limit->total.events,
					   now.ns - limit->total.ns };

		if (writer && gained.events >= 0 && (gained.events || gained.ns > 0))
			limit->controller->write(writer, limit->resource, &gained);
		limit->total = now;
		if (now.events < 0)
			(void)shdel(cgroups->limits, limit->key);
	}
}

void cgroups_clear(struct cgroups *cgroups)
{
	shfree(cgroups->limits);
}

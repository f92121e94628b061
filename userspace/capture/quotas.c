// SPDX-License-Identifier: GPL-2.0-or-later
#include "quotas.h"

#include <string.h>

#include "base/files.h"
#include "store/words.h"

struct throttling {
	long long ns; /* negative if the cgroup is gone, or has no CPU controller */
	long long periods;
};

struct quota {
	char *key; /* the directory */
	row_id resource;
	struct throttling total;
};

static struct throttling read_throttling(const char *directory)
{
	AUTO_FREE char *text = read_text("%s/cpu.stat", directory);
	struct throttling total = { .ns = -1 };

	for_each_line(line, text) {
		sscanf(line, "nr_throttled %lld", &total.periods);
		sscanf(line, "throttled_time %lld", &total.ns);
		if (sscanf(line, "throttled_usec %lld", &total.ns) == 1)
			total.ns *= 1000;
	}
	return total;
}

/* Under cgroup v1 the line that lists "cpu" counts, and else the one with no controllers. */
static char *cpu_cgroup(char *lines, const char **mount)
{
	char *unified = NULL;

	for_each_line(line, lines) {
		const char *hierarchy = strsep(&line, ":"), *controllers = strsep(&line, ":");
		AUTO_FREE char *list = format(",%s,", controllers ?: "");

		if (strstr(list, ",cpu,")) {
			*mount = "/sys/fs/cgroup/cpu";
			return line;
		}
		if (!strcmp(hierarchy, "0"))
			unified = line;
	}
	*mount = "/sys/fs/cgroup";
	return unified;
}

static void add_member(struct quotas *quotas, struct writer *writer, const char *mount,
		       const char *path, int pid)
{
	AUTO_FREE char *directory = format("%s%s", mount, path);
	struct resource_row row = { .type = RESOURCE_CGROUP, .name = (char *)(*path ? path : "/") };
	struct quota quota = { .key = directory };

	if (!quotas->cgroups)
		sh_new_strdup(quotas->cgroups);
	if (shgeti(quotas->cgroups, directory) < 0) {
		quota.total = read_throttling(directory);
		if (quota.total.ns < 0)
			return;
		quota.resource = writer_resource(writer, &row);
		shputs(quotas->cgroups, quota);
	}
	writer_quota_member(writer, shgets(quotas->cgroups, directory).resource, pid);
}

void quotas_locate(struct quotas *quotas, struct writer *writer, int pid, size_t *seen)
{
	AUTO_FREE char *text = read_text("/proc/%d/cgroup", pid);
	size_t hash = text ? stbds_hash_string(text, 0) : *seen;
	const char *mount;
	char *path, *slash;

	if (hash == *seen)
		return;
	*seen = hash;
	path = cpu_cgroup(text, &mount);
	if (path && path[1])
		add_member(quotas, writer, mount, path, pid);
	/* In a container, the root of what is visible may have a limit too. */
	while (path && (slash = strrchr(path, '/'))) {
		*slash = '\0';
		add_member(quotas, writer, mount, path, pid);
	}
}

void quotas_close(struct quotas *quotas, struct writer *writer)
{
	for (ptrdiff_t i = shlen(quotas->cgroups); i--;) {
		struct quota *quota = &quotas->cgroups[i];
		struct throttling now = read_throttling(quota->key);

		if (writer && now.ns > quota->total.ns)
			writer_throttle(writer, quota->resource, now.ns - quota->total.ns,
					now.periods - quota->total.periods);
		quota->total = now;
		if (now.ns < 0)
			(void)shdel(quotas->cgroups, quota->key);
	}
}

void quotas_clear(struct quotas *quotas)
{
	shfree(quotas->cgroups);
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "containers.h"

#include <glob.h>
#include <jansson.h>
#include <string.h>

#include "base/errand.h"
#include "base/memory.h"
#include "base/text.h"

#define ID_LENGTH 64
#define SHORT_ID_LENGTH 12

char *unit_of_cgroup(const char *path)
{
	AUTO_FREE char *copy = xstrdup(path);
	const char *unit = NULL;

	for (char *rest = copy, *part; (part = strsep(&rest, "/"));) {
		if (ends_with(part, ".service") || ends_with(part, ".scope"))
			unit = part;
	}
	return unit ? xstrdup(unit) : NULL;
}

static char *docker_name(const char *id)
{
	AUTO_FREE char *path = format("/var/lib/docker/containers/%s/config.v2.json", id);
	json_t *config = json_load_file(path, 0, NULL);
	const char *name = json_string_value(json_object_get(config, "Name"));
	char *copy = name ? xstrdup(name + strspn(name, "/")) : NULL;

	json_decref(config);
	return copy;
}

static char *podman_name(const char *id)
{
	json_t *all = json_load_file(
		"/var/lib/containers/storage/overlay-containers/containers.json", 0, NULL);
	char *copy = NULL;

	for (size_t i = 0; !copy && i < json_array_size(all); i++) {
		const char *its_id, *name;

		if (!json_unpack(json_array_get(all, i), "{s:s, s:[s]}", "id", &its_id, "names",
				 &name) &&
		    !strcmp(its_id, id))
			copy = xstrdup(name);
	}
	json_decref(all);
	return copy;
}

/* The kubelet links each container's log as POD_NAMESPACE_CONTAINER-ID.log. */
static char *pod_name(const char *id)
{
	AUTO_FREE char *pattern = format("/var/log/containers/*_*_*-%s.log", id);
	char *rest, *pod, *namespace, *name;
	glob_t logs;

	if (glob(pattern, 0, NULL, &logs))
		return NULL;
	rest = basename(logs.gl_pathv[0]);
	pod = strsep(&rest, "_");
	namespace = strsep(&rest, "_");
	name = format("%s/%s/%.*s", namespace, pod, (int)(strrchr(rest, '-') - rest), rest);
	globfree(&logs);
	return name;
}

struct name_query {
	char id[ID_LENGTH + 1];
	char *name;
};

static void ask_runtimes(void *data)
{
	struct name_query *query = data;

	query->name = pod_name(query->id) ?: docker_name(query->id) ?: podman_name(query->id);
}

static void discard_query(void *data)
{
	free(((struct name_query *)data)->name);
	free(data);
}

/* The runtimes' files may be on the very mount that is in trouble. */
static char *look_up(const char *id)
{
	static const struct errand_ops ops = { ask_runtimes, discard_query };
	struct name_query *query = xcalloc(1, sizeof(*query));
	char *name;

	memcpy(query->id, id, ID_LENGTH);
	if (!errand_run(&ops, query, ERRAND_CONTAINERS))
		return NULL;
	name = query->name;
	free(query);
	return name;
}

static char *name_by_id(const char *part)
{
	for (const char *at = part; *at; at++) {
		if (strspn(at, "0123456789abcdef") == ID_LENGTH)
			return look_up(at) ?: format("%.*s", SHORT_ID_LENGTH, at);
	}
	return NULL;
}

char *container_of_cgroup(const char *path)
{
	AUTO_FREE char *copy = xstrdup(path);
	const char *parent = "";
	char *name = NULL;

	for (char *rest = copy, *part; !name && (part = strsep(&rest, "/")); parent = part) {
		if (starts_with(part, "lxc.payload."))
			name = xstrdup(part + strlen("lxc.payload."));
		else if (!strcmp(parent, "lxc") || !strcmp(parent, "lxc.payload"))
			name = xstrdup(part);
		else
			name = name_by_id(part);
	}
	return name;
}

bool cgroup_has_container_id(const char *path, const char *id)
{
	const char *digits = strstr(id, "://") ? strstr(id, "://") + strlen("://") : id;
	const char *found = strstr(path, digits);

	return strlen(digits) >= SHORT_ID_LENGTH && found &&
	       strspn(found, "0123456789abcdef") == ID_LENGTH;
}

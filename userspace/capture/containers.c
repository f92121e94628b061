// SPDX-License-Identifier: GPL-2.0-or-later
#include "containers.h"

#include <glob.h>
#include <jansson.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

#define ID_LENGTH 64
#define SHORT_ID_LENGTH 12

static bool ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text);

	return length > strlen(suffix) && !strcmp(text + length - strlen(suffix), suffix);
}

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

static char *name_by_id(const char *part)
{
	for (const char *at = part; *at; at++) {
		AUTO_FREE char *id = NULL;

		if (strspn(at, "0123456789abcdef") != ID_LENGTH)
			continue;
		id = format("%.*s", ID_LENGTH, at);
		return pod_name(id)	       ?:
			       docker_name(id) ?:
			       podman_name(id) ?:
						 format("%.*s", SHORT_ID_LENGTH, id);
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
		else if (!strcmp(parent, "lxc"))
			name = xstrdup(part);
		else
			name = name_by_id(part);
	}
	return name;
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "backend.h"

#include <string.h>

#include "base/error.h"
#include "policy.h"

const struct backend_ops *const backends[] = { &bpf_backend, &kmod_backend, NULL };

const struct backend_ops *backend_named(const char *name)
{
	for (const struct backend_ops *const *ops = backends; *ops; ops++) {
		if (!strcmp((*ops)->name, name))
			return *ops;
	}
	return NULL;
}

int backend_check(const struct backend_ops *ops, const struct backend_options *options)
{
	return require_host_pids() ? -1 : ops->check(options);
}

/* Several sensors that fail for one reason make one complaint, with its own remedy. */
static struct backend *open_first(const struct backend_options *options)
{
	AUTO_FREE char *causes = NULL;
	bool one_cause = true;

	for (const struct backend_ops *const *ops = backends; *ops; ops++) {
		struct backend *backend = (*ops)->open(options);

		if (backend && causes)
			say("using %s (%s)", (*ops)->title, causes);
		else if (backend)
			say("using %s", (*ops)->title);
		if (backend)
			return backend;
		one_cause &= !causes || strstr(causes, failure_cause());
		append(&causes, "%s%s: %s", causes ? "; " : "", (*ops)->name, failure_cause());
	}
	if (!one_cause) {
		fail("no sensor works here (%s)", causes);
		remedy("run 'snag probe' to see what mends each");
	}
	return NULL;
}

struct backend *backend_open(const struct backend_options *options)
{
	struct backend *backend;

	if (require_host_pids())
		return NULL;
	if (!options->name)
		return open_first(options);
	backend = backend_named(options->name)->open(options);
	if (backend)
		say("using %s", backend->ops->title);
	return backend;
}

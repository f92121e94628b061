// SPDX-License-Identifier: GPL-2.0-or-later
/* Attaching to a tracepoint by name. Most are not exported to modules as symbols. */
#include "tracepoints.h"

#include <linux/delay.h>

#ifdef SNAG_REGISTER__BY_STRUCT

struct search {
	const char *name;
	struct tracepoint *found;
};

static void consider(struct tracepoint *tracepoint, void *data)
{
	struct search *search = data;

	if (!strcmp(tracepoint->name, search->name))
		search->found = tracepoint;
}

static struct tracepoint *handle_of(const char *name)
{
	struct search search = { .name = name };

	for_each_kernel_tracepoint(consider, &search);
	return search.found;
}

#else

/* Any name "succeeds" here. Every hook's name is proved at compile time instead. */
static const char *handle_of(const char *name)
{
	return name;
}

#endif

int compat_tracepoint_attach(const char *name, void *hook, void *data)
{
	if (!handle_of(name))
		return -ENOENT;
	return tracepoint_probe_register(handle_of(name), hook, data);
}

/* Before Linux 5.11 this allocates, and can fail. The hook must go, since its data is about to. */
void compat_tracepoint_detach(const char *name, void *hook, void *data)
{
	while (tracepoint_probe_unregister(handle_of(name), hook, data) == -ENOMEM)
		msleep(100);
}

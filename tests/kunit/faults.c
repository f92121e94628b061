// SPDX-License-Identifier: GPL-2.0-or-later
/* The linker's wrappers; Kbuild lists them. Only a test's own thread comes here. */
#include "faults.h"

#include <linux/gfp.h>
#include <linux/tracepoint.h>
#include <linux/vmalloc.h>

#define WRAPPED(name) typeof(name) __real_##name, __wrap_##name

WRAPPED(vzalloc);
WRAPPED(vfree);
WRAPPED(vmap);
WRAPPED(vunmap);
WRAPPED(__alloc_pages);
WRAPPED(__free_pages);
WRAPPED(tracepoint_probe_register);
WRAPPED(tracepoint_probe_unregister);

static int countdown = -1;
static bool refused;
static int held;

void faults_refuse_after(int granted)
{
	countdown = granted;
	refused = false;
}

bool faults_disarm(void)
{
	countdown = -1;
	return refused;
}

int faults_held(void)
{
	return held;
}

static bool grant(void)
{
	if (countdown < 0 || countdown--)
		return true;
	refused = true;
	return false;
}

static void *hold(void *thing)
{
	held += !!thing;
	return thing;
}

void *__wrap_vzalloc(unsigned long size)
{
	return grant() ? hold(__real_vzalloc(size)) : NULL;
}

void __wrap_vfree(const void *address)
{
	held -= !!address;
	__real_vfree(address);
}

void *__wrap_vmap(struct page **pages, unsigned int count, unsigned long flags, pgprot_t protection)
{
	return grant() ? hold(__real_vmap(pages, count, flags, protection)) : NULL;
}

void __wrap_vunmap(const void *address)
{
	held -= !!address;
	__real_vunmap(address);
}

struct page *__wrap___alloc_pages(gfp_t flags, unsigned int order, int node, nodemask_t *nodes)
{
	return grant() ? hold(__real___alloc_pages(flags, order, node, nodes)) : NULL;
}

void __wrap___free_pages(struct page *page, unsigned int order)
{
	held--;
	__real___free_pages(page, order);
}

int __wrap_tracepoint_probe_register(struct tracepoint *tracepoint, void *hook, void *data)
{
	int err = grant() ? __real_tracepoint_probe_register(tracepoint, hook, data) : -ENOMEM;

	held += !err;
	return err;
}

int __wrap_tracepoint_probe_unregister(struct tracepoint *tracepoint, void *hook, void *data)
{
	int err = __real_tracepoint_probe_unregister(tracepoint, hook, data);

	held -= !err;
	return err;
}

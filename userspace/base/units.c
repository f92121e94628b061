// SPDX-License-Identifier: GPL-2.0-or-later
#include "units.h"

#include "memory.h"

struct unit {
	double size;
	const char *name;
};

/* The units go down to one of size 1. */
static char *in_units(double figure, const struct unit *unit)
{
	while (unit->size > 1 && figure < unit->size)
		unit++;
	if (!figure)
		return xstrdup("0");
	return format("%.*f %s", unit->size > 1 ? 2 : 0, figure / unit->size, unit->name);
}

char *human_duration(double ns)
{
	static const struct unit units[] = {
		{ 1e9, "s" }, { 1e6, "ms" }, { 1e3, "us" }, { 1, "ns" }
	};

	return in_units(ns, units);
}

char *human_size(double bytes)
{
	static const struct unit units[] = {
		{ 1e12, "TB" }, { 1e9, "GB" }, { 1e6, "MB" }, { 1e3, "kB" }, { 1, "B" },
	};

	return in_units(bytes, units);
}

char *human_clock(double s)
{
	long whole = (long)s;

	return format("%02ld:%02ld:%02ld", whole / 3600, whole / 60 % 60, whole % 60);
}

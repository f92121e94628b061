/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Every flag, and what it does to the options. */
#ifndef SNAG_CLI_FLAGS_H
#define SNAG_CLI_FLAGS_H

#include "options.h"

struct flag {
	const char *name;
	char letter;
	const char *value;
	enum flag_group group;
	int (*take)(struct options *options, const char *text);
	const char *help;
};

/* The last has no name. Two may share one, if no command takes both groups. */
extern const struct flag flags[];

#define for_each_flag(each, groups)                               \
	for (const struct flag *each = flags; each->name; each++) \
		if (each->group & ((groups) | FLAGS_COMMON))

int set_form(struct options *options, enum target_form form, const char *name);
bool is_pid_list(const char *text);
int take_pids(struct options *options, const char *text);

#endif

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
	/* Gets the options at `offset`: most often one field, and else all of them. */
	int (*take)(void *option, const char *text);
	const char *help;
	size_t offset;
};

/* The last has no name. Two may share one, if no command takes both groups. */
extern const struct flag flags[];

#define for_each_flag(each, groups)                               \
	for (const struct flag *each = flags; each->name; each++) \
		if (each->group & ((groups) | FLAGS_COMMON))

int flag_take(const struct flag *flag, struct options *options, const char *text);
int set_form(struct options *options, enum target_form form, const char *name);
bool is_pid_list(const char *text);
int take_pids(void *options, const char *text);

#endif

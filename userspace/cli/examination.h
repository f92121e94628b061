/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From the command line's files, or its target, to a diagnosis. */
#ifndef SNAG_CLI_EXAMINATION_H
#define SNAG_CLI_EXAMINATION_H

#include "command.h"

struct examination {
	const struct options *options;
	struct recording **recordings; /* an array */
	struct model model, good_day;
	struct kpi kpi; /* without points if none was given */
	struct diagnosis diagnosis;
};

/* Gives what `present` gave, if it came to that. */
enum outcome examine(const struct command *command, const struct options *options,
		     int (*present)(const struct examination *examination));

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The COMMAND that a recording runs. snag never signals it. */
#ifndef SNAG_CAPTURE_CHILD_H
#define SNAG_CAPTURE_CHILD_H

#include <signal.h>
#include <stdbool.h>

enum child_output {
	CHILD_TO_STDOUT,
	CHILD_TO_STDERR,
	CHILD_TO_NOWHERE, /* and it has no input: the terminal is taken */
};

/* Gives its pid, or -1. `mask` is the signal mask that it starts with. */
pid_t child_start(char *const argv[], enum child_output output, const sigset_t *mask);
/* Reaps it if so, and mentions a failure on stderr. */
bool child_has_exited(pid_t pid);

#endif

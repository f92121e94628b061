/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sending stdout to the file of -o, which appears whole or not at all. */
#ifndef SNAG_CLI_OUTPUT_H
#define SNAG_CLI_OUTPUT_H

#include "command.h"

typedef enum outcome (*write_fn)(const struct options *options);

/* Runs `write`. Without -o, or with "-o -", stdout stays where it is. */
enum outcome with_output(const struct options *options, write_fn write);
/* The same, into a file that only its owner can read. */
enum outcome with_private_output(const struct options *options, write_fn write);

#endif

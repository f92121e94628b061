/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What one program or library has of the functions that are wanted. An errand's job. */
#ifndef SNAG_PROBES_IMAGE_H
#define SNAG_PROBES_IMAGE_H

#include <stdint.h>

#include "functions.h"
#include "sensor/device.h"

struct refusal {
	unsigned int function; /* its number */
	const char *reason;
};

struct image {
	struct snag_probe
		*probes[2]; /* arrays: by symbols, and by USDT notes, which a kernel may refuse */
	struct refusal *refusals; /* an array */
	bool has[SNAG_MAX_FUNCTIONS];
	int64_t python_state; /* the address of PYTHON_STATE less that of the code's offset 0, or 0 */
};

/* `path` is what a user's LIB is matched with. A file of another architecture has nothing. */
void image_read(struct image *image, int fd, const char *path, const struct function *functions);
void image_clear(struct image *image);
/* An array of the files that a command maps as it starts, as far as that can be told beforehand. */
char **files_of_command(const char *command);

#endif

// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness.h"

static char *path;
static unsigned long accepted;

static void remove_input(void)
{
	unlink(path);
}

const char *input_file(const void *data, size_t size)
{
	static int fd;

	if (!path) {
		path = format("%s/snag-fuzz.XXXXXX", getenv("TMPDIR") ?: "/tmp");
		fd = mkstemp(path);
		atexit(remove_input);
	}
	if (ftruncate(fd, (off_t)size) || pwrite(fd, data, size, 0) != (ssize_t)size) {
		perror(path);
		abort();
	}
	return path;
}

void note_accepted(void)
{
	accepted++;
}

unsigned long accepted_inputs(void)
{
	return accepted;
}

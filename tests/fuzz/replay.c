// SPDX-License-Identifier: GPL-2.0-or-later
/* Gives each named file to a fuzz target, without libFuzzer, and says which got through. */
#include <fcntl.h>
#include <sys/stat.h>

#include "harness.h"

static int replay(const char *path)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	unsigned long before = accepted_inputs();
	AUTO_FREE uint8_t *data = NULL;
	struct stat facts;

	if (fd < 0 || fstat(fd, &facts))
		return -1;
	data = xcalloc(facts.st_size, 1);
	if (read(fd, data, facts.st_size) != facts.st_size)
		return -1;
	LLVMFuzzerTestOneInput(data, facts.st_size);
	fprintf(stderr, "replay: %s %s\n", accepted_inputs() > before ? "took" : "refused", path);
	return 0;
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		if (replay(argv[i])) {
			perror(argv[i]);
			return 1;
		}
	}
	return 0;
}

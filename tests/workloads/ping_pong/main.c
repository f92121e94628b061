// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Two threads that pass a byte through pipes. On one CPU each pass is one wake-up and one switch.
 * A line "switch N" or "call N" on stdin is answered with the nanoseconds that each of N took.
 */
#include <sys/syscall.h>

#include "../common.h"

static int there[2], back[2];

static void *echo(void *unused)
{
	char byte;

	while (read(there[0], &byte, 1) == 1)
		must(write(back[1], &byte, 1));
	return NULL;
}

static void switch_times(int count)
{
	char byte = 0;

	for (int i = 0; i < count; i += 2) {
		must(write(there[1], &byte, 1));
		must(read(back[0], &byte, 1));
	}
}

static void call_times(int count)
{
	while (count--)
		syscall(SYS_getppid);
}

int main(void)
{
	char line[64];

	must(pipe(there));
	must(pipe(back));
	start_thread(echo, NULL);
	setlinebuf(stdout);
	puts("ready");
	while (fgets(line, sizeof(line), stdin)) {
		int count = number(line + strcspn(line, " "));
		int64_t began_ns = now_ns();

		(*line == 's' ? switch_times : call_times)(count);
		printf("%f\n", (double)(now_ns() - began_ns) / count);
	}
	return 0;
}

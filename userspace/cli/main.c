// SPDX-License-Identifier: GPL-2.0-or-later
/* Picks the command, and turns its outcome into a message and an exit status. */
#include <errno.h>
#include <string.h>

#include "base/files.h"
#include "command.h"

static const struct command *const commands[] = {
	&probe_command, &record_command, &diagnose_command, &show_command, &query_command,
};

enum outcome misuse(const struct command *command, const char *pattern, ...)
{
	AUTO_FREE char *cause = NULL;
	va_list arguments;

	va_start(arguments, pattern);
	cause = vformat(pattern, arguments);
	va_end(arguments);
	fail("%s", cause);
	remedy("see 'snag %s%s--help'", command ? command->name : "", command ? " " : "");
	return MISUSED;
}

static enum outcome print_overview(void)
{
	puts("snag says why a Linux service got slow.\n\nUsage: snag COMMAND [FLAG...]\n");
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		printf("  %-10s %s\n", commands[i]->name, commands[i]->purpose);
	puts("\n'snag COMMAND --help' tells more, and 'snag --version' prints the version.");
	return DONE;
}

static enum outcome print_help(const struct command *command)
{
	AUTO_FREE char *usage = xstrdup(command->usage);

	printf("%s.\n\nUsage:\n", command->purpose);
	for_each_line(line, usage)
		printf("  snag %s\n", line);
	if (command->flags & FLAGS_RECORD)
		puts("\nTARGET is -p, --name, --cgroup, --unit, --all, or '-- COMMAND...' at the end."
		     "\nChildren and new threads are included.");
	puts("\nFlags:");
	print_flags(command->flags);
	printf("\nExample:\n  %s\n", command->example);
	return DONE;
}

static enum outcome run_command(const struct command *command, int argc, char **argv)
{
	enum outcome outcome = MISUSED;
	struct options options;

	if (!parse_options(argc, argv, command->flags, &options))
		outcome = options.help ? print_help(command) : command->run(&options);
	options_free(&options);
	return outcome;
}

static enum outcome run(int argc, char **argv)
{
	if (argc < 2)
		return misuse(NULL, "no command is given");
	if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help"))
		return print_overview();
	if (!strcmp(argv[1], "--version")) {
		puts("snag " SNAG_VERSION);
		return DONE;
	}
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (!strcmp(argv[1], commands[i]->name))
			return run_command(commands[i], argc - 1, argv + 1);
	}
	return misuse(NULL, "there is no %s '%s'", *argv[1] == '-' ? "flag" : "command", argv[1]);
}

int main(int argc, char **argv)
{
	enum outcome outcome = run(argc, argv);

	if ((fflush(stdout) || ferror(stdout)) && outcome == DONE) {
		fail("cannot write the output: %s", strerror(errno));
		outcome = FAILED;
	}
	if (outcome != DONE)
		failure_print();
	return outcome;
}

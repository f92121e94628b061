// SPDX-License-Identifier: GPL-2.0-or-later
#include "options.h"

#include <getopt.h>
#include <limits.h>
#include <string.h>

#include "base/clock.h"
#include "base/error.h"

#define SHORTEST_INTERVAL_NS (10 * NS_PER_MS)
#define FIRST_LONG_ONLY 256
#define OPERAND 1 /* what getopt gives for one, with "-" in front of its option string */

static int set_form(struct options *options, enum target_form form, const char *name)
{
	struct target *target = &options->record.target;

	if (target->form && (target->form != form || form != TARGET_PIDS)) {
		fail("more than one target is given");
		return remedy("give one of -p, --name, --cgroup, --unit, --all or -- COMMAND");
	}
	if (name && !*name) {
		fail("the target's name is empty");
		return remedy("check the variable or command that should have supplied it");
	}
	target->form = form;
	target->name = name;
	return 0;
}

static bool is_pid_list(const char *text)
{
	return strpbrk(text, "123456789") && !text[strspn(text, "0123456789, \n")];
}

/* Spaces and newlines separate too, for the output of pidof and pgrep. */
static int take_pids(struct options *options, const char *text)
{
	AUTO_FREE char *copy = xstrdup(text);
	char *rest = copy, *word;
	bool valid = is_pid_list(text);

	while (valid && (word = strsep(&rest, ", \n"))) {
		long pid = strtol(word, NULL, 10);

		valid = !*word || (pid > 0 && pid <= INT_MAX);
		if (*word)
			arrput(options->record.target.pids, (int)pid);
	}
	if (valid)
		return set_form(options, TARGET_PIDS, NULL);
	fail("'%s' is not a list of process ids", text);
	return remedy("write it like -p 812 or -p 812,813");
}

static int take_name(struct options *options, const char *text)
{
	return set_form(options, TARGET_NAME, text);
}

static int take_cgroup(struct options *options, const char *text)
{
	return set_form(options, TARGET_CGROUP, text);
}

static int take_unit(struct options *options, const char *text)
{
	return set_form(options, TARGET_UNIT, text);
}

static int take_all(struct options *options, const char *text)
{
	return set_form(options, TARGET_ALL, NULL);
}

static int take_time(const char *text, int64_t *ns)
{
	if (parse_duration(text, ns))
		return -1;
	if (*ns >= SHORTEST_INTERVAL_NS)
		return 0;
	fail("'%s' is too short a time", text);
	return remedy("give at least 10ms");
}

static int take_duration(struct options *options, const char *text)
{
	return take_time(text, &options->record.duration_ns);
}

static int take_interval(struct options *options, const char *text)
{
	return take_time(text, &options->record.interval_ns);
}

static int take_output(struct options *options, const char *text)
{
	options->record.path = text;
	return 0;
}

static int take_force(struct options *options, const char *text)
{
	options->record.replace = true;
	return 0;
}

static int take_syscalls(struct options *options, const char *text)
{
	options->record.backend.syscalls = true;
	return 0;
}

static int take_backend(struct options *options, const char *text)
{
	AUTO_FREE char *names = xstrdup("auto");

	options->record.backend.name = strcmp(text, "auto") ? text : NULL;
	if (!options->record.backend.name || backend_named(text))
		return 0;
	for (const struct backend_ops *const *ops = backends; *ops; ops++)
		append(&names, ", %s", (*ops)->name);
	fail("there is no sensor '%s'", text);
	return remedy("choose from %s", names);
}

static int take_module(struct options *options, const char *text)
{
	options->record.backend.module_path = text;
	return 0;
}

static int take_verbose(struct options *options, const char *text)
{
	options->record.backend.verbose = true;
	return 0;
}

/* A path may have two dots too, but nothing else that a range has. */
static int take_baseline(struct options *options, const char *text)
{
	bool is_range = !text[strspn(text, "0123456789.:smh")] && access(text, F_OK);

	options->diagnosis.baseline.text = NULL;
	options->good_day_path = is_range ? NULL : text;
	return is_range ? parse_range(text, &options->diagnosis.baseline) : 0;
}

static int take_kpi(struct options *options, const char *text)
{
	options->kpi_path = text;
	return 0;
}

static int take_kpi_column(struct options *options, const char *text)
{
	options->kpi_column = text;
	return 0;
}

static int take_window(struct options *options, const char *text)
{
	return parse_range(text, &options->diagnosis.window);
}

static int take_json(struct options *options, const char *text)
{
	options->json = true;
	return 0;
}

static int take_help(struct options *options, const char *text)
{
	options->help = true;
	return 0;
}

static const struct flag {
	const char *name;
	char letter;
	const char *value;
	enum flag_group group;
	int (*take)(struct options *options, const char *text);
	const char *help;
} flags[] = {
	{ "pid", 'p', "PID[,PID]", FLAGS_RECORD, take_pids, "these processes" },
	{ "name", 0, "COMM", FLAGS_RECORD, take_name, "the processes with this name" },
	{ "cgroup", 0, "PATH", FLAGS_RECORD, take_cgroup, "the processes in and below a cgroup" },
	{ "unit", 0, "UNIT", FLAGS_RECORD, take_unit, "the processes of a systemd unit" },
	{ "all", 0, NULL, FLAGS_RECORD, take_all, "every process" },
	{ "duration", 'd', "TIME", FLAGS_RECORD, take_duration, "stop after 30, 500ms, 5m, 2h..." },
	{ "interval", 'i', "TIME", FLAGS_RECORD, take_interval, "the resolution (default 1s)" },
	{ "output", 'o', "FILE", FLAGS_RECORD, take_output, "write the recording here" },
	{ "force", 0, NULL, FLAGS_RECORD, take_force, "replace FILE if it exists" },
	{ "syscalls", 0, NULL, FLAGS_RECORD, take_syscalls,
	  "also count system calls, bytes and response times" },
	{ "backend", 0, "SENSOR", FLAGS_SENSOR, take_backend,
	  "auto (the default), bpf, kmod or proc" },
	{ "module", 0, "FILE", FLAGS_SENSOR, take_module, "load this snag.ko" },
	{ "verbose", 'v', NULL, FLAGS_SENSOR, take_verbose, "show the BPF loader's messages" },
	{ "baseline", 0, "A..B|FILE", FLAGS_PERIODS, take_baseline,
	  "the normal period (0..8, 14:02:00..14:02:08), or a good day's recording" },
	{ "window", 0, "A..B", FLAGS_PERIODS, take_window, "the slow period" },
	{ "kpi", 0, "FILE", FLAGS_PERIODS, take_kpi,
	  "a CSV or TSV of latency or throughput, to pick the periods" },
	{ "kpi-column", 0, "NAME", FLAGS_PERIODS, take_kpi_column,
	  "its column, by header or number" },
	{ "json", 0, NULL, FLAGS_JSON, take_json, "print JSON" },
	{ "help", 'h', NULL, FLAGS_COMMON, take_help, "print this help" },
};

static int code_of(const struct flag *flag)
{
	return flag->letter ?: FIRST_LONG_ONLY + (int)(flag - flags);
}

static const struct flag *flag_of(int code)
{
	for (size_t i = 0; i < ARRAY_SIZE(flags); i++) {
		if (code_of(&flags[i]) == code)
			return &flags[i];
	}
	return NULL;
}

static void build_tables(unsigned int groups, char **letters, struct option *names)
{
	*letters = xstrdup("-:");
	for (const struct flag *flag = flags; flag < flags + ARRAY_SIZE(flags); flag++) {
		if (!(flag->group & groups))
			continue;
		*names++ = (struct option){ flag->name,
					    flag->value ? required_argument : no_argument, NULL,
					    code_of(flag) };
		if (flag->letter)
			append(letters, "%c%s", flag->letter, flag->value ? ":" : "");
	}
}

/* An unquoted $(pidof nginx) leaves every id but the first as an operand. */
static int take_operand(struct options *options, char *text)
{
	if (options->record.target.form == TARGET_PIDS && is_pid_list(text))
		return take_pids(options, text);
	arrput(options->operands, text);
	return 0;
}

static int take_code(struct options *options, int code, char **argv, const char *word)
{
	const struct flag *flag = flag_of(code == ':' ? optopt : code);

	if (code == OPERAND)
		return take_operand(options, optarg);
	if (!flag) {
		fail("'snag %s' has no flag %s", argv[0], word);
		return remedy("see 'snag %s --help'", argv[0]);
	}
	if (code == ':') {
		fail("%s needs a value", word);
		return remedy("write %s %s", word, flag->value);
	}
	if (flag->group & (FLAGS_RECORD | FLAGS_SENSOR))
		options->recording_flag = flag->name;
	return flag->take(options, optarg);
}

int parse_options(int argc, char **argv, unsigned int groups, struct options *options)
{
	struct option names[ARRAY_SIZE(flags) + 1] = { 0 };
	AUTO_FREE char *letters = NULL;
	int code, at = 1;

	*options = (struct options){ .record.interval_ns = NS_PER_S };
	build_tables(groups | FLAGS_COMMON, &letters, names);
	optind = 0;
	for (; (code = getopt_long(argc, argv, letters, names, NULL)) != -1; at = optind) {
		if (take_code(options, code, argv, argv[at]))
			return -1;
	}
	if (optind < argc && (groups & FLAGS_RECORD)) {
		options->record.target.command = argv + optind;
		return set_form(options, TARGET_COMMAND, NULL);
	}
	while (optind < argc)
		arrput(options->operands, argv[optind++]);
	return 0;
}

void options_free(struct options *options)
{
	arrfree(options->operands);
	arrfree(options->record.target.pids);
}

void print_flags(unsigned int groups)
{
	for (const struct flag *flag = flags; flag < flags + ARRAY_SIZE(flags); flag++) {
		AUTO_FREE char *spelling = format("--%s %s", flag->name, flag->value ?: "");

		if (!(flag->group & (groups | FLAGS_COMMON)))
			continue;
		if (flag->letter)
			printf("  -%c, %-20s %s\n", flag->letter, spelling, flag->help);
		else
			printf("      %-20s %s\n", spelling, flag->help);
	}
}

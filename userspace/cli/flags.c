// SPDX-License-Identifier: GPL-2.0-or-later
#include "flags.h"

#include <limits.h>
#include <string.h>

#include "base/clock.h"
#include "base/error.h"

#define SHORTEST_INTERVAL_NS (10 * NS_PER_MS)

int set_form(struct options *options, enum target_form form, const char *name)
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

bool is_pid_list(const char *text)
{
	return strpbrk(text, "123456789") && !text[strspn(text, "0123456789, \n")];
}

/* Spaces and newlines separate too, for the output of pidof and pgrep. */
int take_pids(struct options *options, const char *text)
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

static int take_output_path(struct options *options, const char *text)
{
	options->output_path = text;
	if (*text)
		return 0;
	fail("the output's name is empty");
	return remedy("check the variable or command that should have supplied it");
}

static int take_format(struct options *options, const char *text)
{
	options->format = text;
	return 0;
}

static int take_view(struct options *options, const char *text)
{
	options->view = text;
	return 0;
}

static int take_threads(struct options *options, const char *text)
{
	options->listing.as_threads = true;
	return 0;
}

static int take_sort(struct options *options, const char *text)
{
	return parse_order(text, &options->listing.order);
}

static int take_filter(struct options *options, const char *text)
{
	options->listing.filter = text;
	return 0;
}

const struct flag flags[] = {
	{ "pid", 'p', "PID[,PID]", FLAGS_RECORD, take_pids, "these processes" },
	{ "name", 0, "COMM", FLAGS_RECORD, take_name, "the processes with this name" },
	{ "cgroup", 0, "PATH", FLAGS_RECORD, take_cgroup, "the processes in and below a cgroup" },
	{ "unit", 0, "UNIT", FLAGS_RECORD, take_unit, "the processes of a systemd unit" },
	{ "all", 0, NULL, FLAGS_RECORD, take_all, "every process" },
	{ "duration", 'd', "TIME", FLAGS_RECORD, take_duration, "stop after 30, 500ms, 5m, 2h..." },
	{ "interval", 'i', "TIME", FLAGS_RECORD, take_interval, "the resolution (default 1s)" },
	{ "output", 'o', "FILE", FLAGS_KEEP, take_output, "write the recording here" },
	{ "force", 0, NULL, FLAGS_KEEP, take_force, "replace FILE if it exists" },
	{ "syscalls", 0, NULL, FLAGS_RECORD, take_syscalls,
	  "also count system calls, bytes and response times" },
	{ "threads", 0, NULL, FLAGS_LISTING, take_threads, "list threads, not pools" },
	{ "sort", 0, "KEY", FLAGS_LISTING, take_sort, "delay (the default), run, name or id" },
	{ "filter", 0, "TEXT", FLAGS_LISTING, take_filter, "only rows that hold this text" },
	{ "format", 0, "FORMAT", FLAGS_EXPORT, take_format, "csv, ndjson, perfetto or dot" },
	{ "view", 0, "VIEW", FLAGS_EXPORT, take_view,
	  "thread_states (the default), waits, block_io..." },
	{ "output", 'o', "FILE", FLAGS_OUTPUT, take_output_path, "write it here; - is stdout" },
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
	{ 0 },
};

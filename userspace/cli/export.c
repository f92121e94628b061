// SPDX-License-Identifier: GPL-2.0-or-later
#include "export/export.h"

#include <string.h>

#include "base/spelling.h"
#include "examination.h"
#include "output.h"
#include "present/table.h"
#include "store/sql.h"

#define DEFAULT_VIEW "thread_states"

/* A format has either rows, of one view of one file, or a diagnosis to show. */
static const struct format {
	const char *name;
	int (*print_rows)(sqlite3_stmt *rows);
	void (*print_diagnosis)(const struct diagnosis *diagnosis);
} formats[] = {
	{ "csv", print_table_csv, NULL },
	{ "ndjson", print_table_ndjson, NULL },
	{ "perfetto", NULL, print_perfetto },
	{ "dot", NULL, print_dot },
};

static const struct format *format_named(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		if (!strcmp(name, formats[i].name))
			return &formats[i];
	}
	return NULL;
}

static enum outcome refuse_format(const char *name)
{
	struct guess guess = { .typed = name ?: "" };
	AUTO_FREE char *names = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		guess_offer(&guess, formats[i].name);
		append(&names, "%s%s", i ? ", " : "", formats[i].name);
	}
	if (name)
		fail("there is no format '%s'", name);
	else
		fail("no format is given with --format");
	remedy("choose from %s", names);
	guess_suggest(&guess, "");
	return MISUSED;
}

static enum outcome print_view(struct recording *recording, const struct options *options)
{
	const char *view = options->view ?: DEFAULT_VIEW;
	AUTO_FINALIZE sqlite3_stmt *rows = NULL;
	char *query;

	if (!recording_has_view(recording, view)) {
		fail("there is no view '%s'", view);
		recording_suggest_views(recording);
		return MISUSED;
	}
	query = sqlite3_mprintf("SELECT * FROM \"%w\"", view);
	sqlite3_prepare_v2(recording->db, query, -1, &rows, NULL);
	sqlite3_free(query);
	if (rows && format_named(options->format)->print_rows(rows) == SQLITE_DONE)
		return DONE;
	recording_fail(recording);
	return FAILED;
}

static enum outcome write_rows(const struct options *options)
{
	struct recording *recording = recording_open(options->operands[0]);
	enum outcome outcome = recording ? print_view(recording, options) : FAILED;

	recording_close(recording);
	return outcome;
}

static int print_diagnosis(const struct examination *examination)
{
	format_named(examination->options->format)->print_diagnosis(&examination->diagnosis);
	return 0;
}

static enum outcome write_diagnosis(const struct options *options)
{
	return examine(&export_command, options, print_diagnosis);
}

static enum outcome run(const struct options *options)
{
	const struct format *wanted = options->format ? format_named(options->format) : NULL;

	if (!options->operands)
		return misuse(&export_command, "no recording is given");
	if (!wanted)
		return refuse_format(options->format);
	if (!wanted->print_rows && options->view)
		return misuse(&export_command, "--view is for csv and ndjson");
	if (wanted->print_rows && arrlen(options->operands) > 1)
		return misuse(&export_command, "%s takes one recording", wanted->name);
	if (wanted->print_rows && options->period_flag)
		return misuse(&export_command, "--%s is for perfetto and dot",
			      options->period_flag);
	return with_output(options, wanted->print_rows ? write_rows : write_diagnosis);
}

const struct command export_command = {
	.name = "export",
	.purpose = "Write a recording in a format that other programs read",
	.usage = "export FILE --format csv|ndjson [--view VIEW] [-o FILE]\n"
		 "export FILE... --format perfetto|dot [-o FILE]",
	.examples = "snag export slow.snag --format csv --view waits -o waits.csv\n"
		    "snag export slow.snag --format perfetto -o trace.json\n"
		    "snag export slow.snag --format dot | dot -Tsvg >graph.svg",
	.flags = FLAGS_OUTPUT | FLAGS_EXPORT | FLAGS_PERIODS,
	.run = run,
};

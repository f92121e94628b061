// SPDX-License-Identifier: GPL-2.0-or-later
#include <sys/utsname.h>

#include "base/text.h"
#include "command.h"
#include "present/json.h"

static json_t *check(const struct backend_ops *ops, const struct backend_options *options)
{
	bool usable = !backend_check(ops, options);

	return json_pack("{s:s, s:b, s:o, s:o}", "name", ops->name, "usable", usable, "reason",
			 json_text(usable ? ops->offer : failure_cause()), "remedy",
			 json_text(usable ? "" : failure_remedy()));
}

static const char *field(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

static bool is_usable(const json_t *backend)
{
	return json_is_true(json_object_get(backend, "usable"));
}

static void print_text(json_t *report)
{
	json_t *backend;
	size_t i;

	print_line("Kernel %s", field(report, "kernel"));
	json_array_foreach(json_object_get(report, "backends"), i, backend) {
		print_line("  %-5s %s: %s", field(backend, "name"),
			   is_usable(backend) ? "usable" : "not usable", field(backend, "reason"));
		if (*field(backend, "remedy"))
			print_line("        Remedy: %s", field(backend, "remedy"));
	}
	print_line("Selected: %s", field(report, "selected") ?: "none");
	json_decref(report);
}

static enum outcome run(const struct options *options)
{
	const struct backend_options *wanted = &options->record.backend;
	const char *selected = NULL;
	struct utsname host;
	json_t *list, *report;

	if (options->operands)
		return misuse(&probe_command, "unexpected argument '%s'", options->operands[0]);
	list = json_array();
	for (const struct backend_ops *const *ops = backends; *ops; ops++) {
		json_t *backend = check(*ops, wanted);

		if (!selected && is_usable(backend) &&
		    (!wanted->name || backend_named(wanted->name) == *ops))
			selected = (*ops)->name;
		json_array_append_new(list, backend);
	}
	uname(&host);
	report = json_pack("{s:i, s:o, s:s?, s:o}", "schema", JSON_SCHEMA, "kernel",
			   json_text(host.release), "selected", selected, "backends", list);
	(options->json ? print_json : print_text)(report);
	return DONE;
}

const struct command probe_command = {
	.name = "probe",
	.purpose = "Say which sensors work here, why the others do not, and what mends that",
	.usage = "probe [--json]",
	.examples = "sudo snag probe\nsudo snag probe --backend kmod --json",
	.flags = FLAGS_JSON | FLAGS_SENSOR,
	.run = run,
};

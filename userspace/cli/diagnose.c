// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/loader.h"
#include "command.h"
#include "present/verdict.h"

static int print_diagnosis(const struct options *options, struct recording *const *recordings)
{
	struct diagnosis diagnosis = { 0 };
	struct model model;
	int err = model_load(&model, recordings, arrlenu(recordings)) ||
		  diagnose(&model, &options->diagnosis, &diagnosis);

	if (!err)
		(options->json ? print_verdict_json : print_verdict_text)(&diagnosis);
	diagnosis_free(&diagnosis);
	model_free(&model);
	return err;
}

static int add(struct recording ***recordings, struct recording *recording)
{
	if (!recording)
		return -1;
	arrput(*recordings, recording);
	return 0;
}

static int gather(const struct options *options, struct recording ***recordings)
{
	struct record_options live = options->record;

	live.stdout_is_taken = true;
	if (live.target.form)
		return add(recordings, record(&live));
	arr_each(path, options->operands) {
		if (add(recordings, recording_open(*path)))
			return -1;
	}
	return 0;
}

static enum outcome run(const struct options *options)
{
	AUTO_ARRAY struct recording **recordings = NULL;
	int err;

	if (!options->operands && !options->record.target.form)
		return misuse(&diagnose_command, "no recording or target is given");
	if (options->operands && options->recording_flag)
		return misuse(&diagnose_command,
			      "--%s is for recording, but the file '%s' is given",
			      options->recording_flag, options->operands[0]);
	if (options->operands && options->record.target.form)
		return misuse(&diagnose_command, "both a file and a command are given");
	err = gather(options, &recordings) || print_diagnosis(options, recordings);
	arr_each(recording, recordings)
		err |= recording_close(*recording);
	return err ? FAILED : DONE;
}

const struct command diagnose_command = {
	.name = "diagnose",
	.purpose = "Say what got slow, when, why, and who caused it",
	.usage = "diagnose FILE...\ndiagnose [-d TIME] [-o FILE] TARGET",
	.example = "sudo snag diagnose -p $(pidof redis-server) -d 30",
	.flags = FLAGS_RECORD | FLAGS_SENSOR | FLAGS_PERIODS | FLAGS_JSON,
	.run = run,
};

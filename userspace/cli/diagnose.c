// SPDX-License-Identifier: GPL-2.0-or-later
#include "command.h"
#include "model/loader.h"
#include "present/verdict.h"

static int load_good_day(const char *path, struct model *model)
{
	struct recording *recording = recording_open(path);
	int err = !recording || model_load(model, &recording, 1);

	recording_close(recording);
	return err;
}

static int read_kpi(const struct options *options, const struct model *model, struct kpi *kpi)
{
	struct kpi_request request = { options->kpi_path, options->kpi_column,
				       wall_time_s(model, 0, false),
				       wall_time_s(model, arrlenu(model->ticks) - 1, true),
				       model->utc_offset_s };

	return kpi_read(&request, kpi);
}

static int print_diagnosis(const struct options *options, struct recording *const *recordings,
			   struct model *good_day)
{
	struct diagnosis_options wanted = options->diagnosis;
	struct diagnosis diagnosis = { 0 };
	struct kpi kpi = { 0 };
	struct model model;
	int err = model_load(&model, recordings, arrlenu(recordings));

	wanted.good_day = good_day;
	if (!err && options->kpi_path && model.ticks) {
		err = read_kpi(options, &model, &kpi);
		wanted.kpi = &kpi;
	}
	err = err || diagnose(&model, &wanted, &diagnosis);
	if (!err)
		(options->json ? print_verdict_json : print_verdict_text)(&diagnosis);
	diagnosis_free(&diagnosis);
	kpi_free(&kpi);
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
	struct model good_day = { 0 };
	int err;

	if (!options->operands && !options->record.target.form)
		return misuse(&diagnose_command, "no recording or target is given");
	if (options->operands && options->recording_flag)
		return misuse(&diagnose_command,
			      "--%s is for recording, but the file '%s' is given",
			      options->recording_flag, options->operands[0]);
	if (options->operands && options->record.target.form)
		return misuse(&diagnose_command, "both a file and a command are given");
	if (options->kpi_column && !options->kpi_path)
		return misuse(&diagnose_command, "--kpi-column needs --kpi");
	/* A mistake in the baseline is cheaper to find before recording than after. */
	err = (options->good_day_path && load_good_day(options->good_day_path, &good_day)) ||
	      gather(options, &recordings) ||
	      print_diagnosis(options, recordings, options->good_day_path ? &good_day : NULL);
	model_free(&good_day);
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

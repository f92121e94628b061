// SPDX-License-Identifier: GPL-2.0-or-later
#include "examination.h"

#include "base/console.h"
#include "model/loader.h"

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

static int analyse(struct examination *examination)
{
	const struct options *options = examination->options;
	struct diagnosis_options wanted = options->diagnosis;
	struct model *model = &examination->model;

	if (model_load(model, examination->recordings, arrlenu(examination->recordings)))
		return -1;
	if (options->good_day_path)
		wanted.good_day = &examination->good_day;
	if (options->kpi_path && model->ticks) {
		if (read_kpi(options, model, &examination->kpi))
			return -1;
		wanted.kpi = &examination->kpi;
	}
	return diagnose(model, &wanted, &examination->diagnosis);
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

	live.child_output = CHILD_TO_STDERR;
	if (live.target.form)
		return add(recordings, record(&live));
	arr_each(path, options->operands) {
		if (add(recordings, recording_open(*path)))
			return -1;
	}
	return 0;
}

static enum outcome check_usage(const struct command *command, const struct options *options)
{
	if (!options->operands && !options->record.target.form)
		return misuse(command, "no recording%s is given",
			      command->flags & FLAGS_RECORD ? " or target" : "");
	if (options->operands && options->recording_flag)
		return misuse(command, "--%s is for recording, but the file '%s' is given",
			      options->recording_flag, options->operands[0]);
	if (options->operands && options->record.target.form)
		return misuse(command, "both a file and a command are given");
	if (options->kpi_column && !options->kpi_path)
		return misuse(command, "--kpi-column needs --kpi");
	return DONE;
}

enum outcome examine(const struct command *command, const struct options *options,
		     int (*present)(const struct examination *examination))
{
	struct examination examination = { .options = options };
	int err;

	if (check_usage(command, options) != DONE)
		return MISUSED;
	/* A mistake in the baseline is cheaper to find before recording than after. */
	err = options->good_day_path &&
	      load_good_day(options->good_day_path, &examination.good_day);
	err = err || gather(options, &examination.recordings) || analyse(&examination);
	progress_yield();
	err = err || present(&examination);
	diagnosis_free(&examination.diagnosis);
	kpi_free(&examination.kpi);
	model_free(&examination.model);
	model_free(&examination.good_day);
	arr_each(recording, examination.recordings)
		err |= recording_close(*recording);
	arrfree(examination.recordings);
	return err ? FAILED : DONE;
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "python.h"

#include <string.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/files.h"
#include "base/task_stat.h"
#include "python_frames.h"
#include "store/words.h"

/* No multiple of any usual step or timer. */
#define SAMPLE_EVERY_NS (23 * NS_PER_MS)
#define BATCH_NS (200 * NS_PER_MS)

struct python_batch {
	struct interpreter interpreter;
	struct timed_sample *samples;
	int64_t span_ns;
};

struct timed_sample {
	struct frame_sample sample;
	int64_t ns;
};

void python_found(struct python *python, int pid, const char *path, uint64_t state_address)
{
	const char *version = strstr(basename(path), "python3.");
	static bool is_told;
	char *end = NULL;
	int minor = version ? (int)strtol(version + strlen("python3."), &end, 10) : 0;

	/* A letter after the version marks a debugging or a free-threaded build. */
	if (end && can_read_python(minor) && strchr(". ", *end)) {
		python->pid = pid;
		python->minor = minor;
		python->state_address = state_address;
	} else if (!is_told) {
		say("the frames of %s are not sampled: snag reads CPython 3.10 to 3.13",
		    basename(path));
		is_told = true;
	}
}

/* The interpreter knows its threads by their ids in its own namespace. */
static void translate_ids(struct python_batch *batch)
{
	int pid = batch->interpreter.pid;
	AUTO_ARRAY int *tids = NULL;
	struct {
		int key, value;
	} *outer = NULL;

	if (read_status_number(pid, "NSpid") <= 0 || read_status_number(pid, "NSpid") == pid)
		return;
	tids = list_numbers("/proc/%d/task", pid);
	arr_each(tid, tids) {
		int inner = (int)read_status_number(*tid, "NSpid");

		hmput(outer, inner, *tid);
	}
	arr_each(each, batch->samples)
		each->sample.tid = hmget(outer, each->sample.tid);
	hmfree(outer);
}

static void run_batch(void *data)
{
	struct python_batch *batch = data;
	int64_t last_ns = monotonic_ns(), until_ns = last_ns + BATCH_NS;

	while (last_ns < until_ns) {
		struct frame_sample *samples;
		int64_t now_ns;

		usleep(SAMPLE_EVERY_NS / 1000);
		samples = sample_frames(&batch->interpreter);
		now_ns = monotonic_ns();
		if (!samples)
			until_ns = path_exists("/proc/%d/exe", batch->interpreter.pid) ? until_ns :
											 0;
		arr_each(sample, samples)
			arrput(batch->samples,
			       ((struct timed_sample){ *sample, now_ns - last_ns }));
		arrfree(samples);
		batch->span_ns += now_ns - last_ns;
		last_ns = now_ns;
	}
	translate_ids(batch);
}

static void free_batch(void *data)
{
	struct python_batch *batch = data;

	interpreter_clear(&batch->interpreter);
	arrfree(batch->samples);
	free(batch);
}

/* Samples stand also for the pause between two batches. */
static void book(const struct python *python, struct figures *figures, double stretch)
{
	arr_each(each, python->batch->samples) {
		struct figure figure = { TALLY_PYTHON_SAMPLES, python->pid, each->sample.tid,
					 layer_names[LAYER_PYTHON], .name = each->sample.function };
		struct gain gain = { .amount = (int64_t)((double)each->ns * stretch) };

		if (!path_exists("/proc/%d/task/%d", python->pid, figure.tid))
			continue;
		figures_add(figures, &figure, &gain);
		figure.name = CALL_LOADER;
		if (each->sample.is_loading)
			figures_add(figures, &figure, &gain);
	}
}

void python_attend(struct python *python, struct figures *figures)
{
	static const struct errand_ops ops = { run_batch, free_batch };
	int64_t now_ns = monotonic_ns();

	if (!python->minor || (python->errand && !errand_finish(python->errand, 0)))
		return;
	if (python->errand) {
		book(python, figures,
		     (double)(now_ns - python->began_ns) / (double)python->batch->span_ns);
		free_batch(python->batch);
	}
	python->began_ns = now_ns;
	python->batch = xcalloc(1, sizeof(*python->batch));
	python->batch->interpreter = (struct interpreter){ python->pid, python->minor,
							   .state_address = python->state_address };
	python->errand = errand_start(&ops, python->batch, python->pid);
}

void python_clear(struct python *python)
{
	if (python->errand && errand_finish(python->errand, 2 * BATCH_NS))
		free_batch(python->batch);
	else
		errand_abandon(python->errand);
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "json.h"
#include "verdict.h"

static const char *const status_names[] = {
	[STATUS_HEALTHY] = "healthy",
	[STATUS_DEGRADED] = "degraded",
	[STATUS_UNEXPLAINED] = "unexplained",
	[STATUS_INSUFFICIENT] = "insufficient-data",
};

static json_t *lines_json(char *const *lines)
{
	json_t *list = json_array();

	arr_each(line, lines)
		json_array_append_new(list, json_text(*line));
	return list;
}

static json_t *thread_json(const struct thread *thread)
{
	return json_pack("{s:i, s:o, s:o, s:o}", "pid", thread->pid, "tid",
			 thread->tid ? json_integer(thread->tid) : json_null(), "comm",
			 json_text(thread->tid ? thread->comm : thread->process), "process",
			 json_text(thread->process));
}

static json_t *culprits_json(const struct culprit *culprits)
{
	json_t *list = json_array();

	arr_each(culprit, culprits) {
		json_t *object = thread_json(culprit->thread);

		json_object_set_new(object, "share", json_figure(culprit->share, 3));
		json_array_append_new(list, object);
	}
	return list;
}

static json_t *figures_json(double rate, double mean_s)
{
	return json_pack("{s:o, s:o}", "wait_ms_per_s", json_figure(1e3 * rate, 1), "mean_wait_ms",
			 json_figure(1e3 * mean_s, 4));
}

static json_t *path_json(const struct hop *path)
{
	json_t *list = json_array();

	arr_each(hop, path) {
		json_t *object = thread_json(hop->thread);

		json_object_set_new(object, "threads", json_integer(hop->threads));
		json_object_set_new(object, "kind", json_text(hop->kind));
		json_object_set_new(object, "resource", json_text(hop->resource));
		json_object_set_new(object, "before",
				    figures_json(hop->before, hop->mean_before_s));
		json_object_set_new(object, "during",
				    figures_json(hop->during, hop->mean_during_s));
		json_array_append_new(list, object);
	}
	return list;
}

static json_t *window_json(const struct model *model, const struct tick_range *window)
{
	const struct tick *last = &model->ticks[window->end - 1];

	return json_pack("{s:o, s:o}", "from", json_figure(model->ticks[window->first].start_s, 2),
			 "to", json_figure(last->start_s + last->span_s, 2));
}

static json_t *finding_json(const struct model *model, const struct finding *finding)
{
	json_t *object = json_object();

	if (finding->cause) {
		json_object_set_new(object, "cause", json_text(finding->cause));
		json_object_set_new(object, "summary", json_text(finding->summary));
	}
	json_object_set_new(object, "window", window_json(model, &finding->window));
	json_object_set_new(object, "share", json_figure(finding->share, 3));
	json_object_set_new(object, "resource", json_text(finding->resource));
	json_object_set_new(object, "path", path_json(finding->path));
	if (finding->cause) {
		json_object_set_new(object, "culprits", culprits_json(finding->culprits));
		json_object_set_new(object, "evidence", lines_json(finding->evidence));
		json_object_set_new(object, "advice", json_text(finding->advice));
	}
	return object;
}

static json_t *findings_json(const struct model *model, const struct finding *findings)
{
	json_t *list = json_array();

	arr_each(finding, findings)
		json_array_append_new(list, finding_json(model, finding));
	return list;
}

void print_verdict_json(const struct diagnosis *diagnosis)
{
	json_t *caveats = lines_json(diagnosis->caveats);

	if (diagnosis->shortfall)
		json_array_insert_new(caveats, 0, json_text(diagnosis->shortfall));
	print_json(json_pack("{s:i, s:s, s:o, s:o, s:o}", "schema", JSON_SCHEMA, "status",
			     status_names[diagnosis->status], "findings",
			     findings_json(diagnosis->model, diagnosis->findings), "unexplained",
			     findings_json(diagnosis->model, diagnosis->unexplained), "caveats",
			     caveats));
}

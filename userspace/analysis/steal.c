// SPDX-License-Identifier: GPL-2.0-or-later
#include "steal.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "model/vms.h"
#include "path.h"
#include "periods.h"

/* Of one vCPU's time. Less than this is what any shared host takes. */
#define MATERIAL_STEAL 0.15
#define LEAST_CPU_SHARE 0.1
#define MAX_PERIODS 20

/* The steal of the CPUs on which the threads on the path ran. An array. */
static uint32_t *steal_on_path(const struct model *model)
{
	AUTO_FREE struct rate *rates = rates_over(model, NULL);
	AUTO_FREE double *turns = per_resource(model, double);
	uint32_t *series = NULL;
	double most = 0;

	for_each_series(id, model) {
		const struct series_key *key = key_of(model, id);

		if (key->type == SERIES_CPU && model->threads[key->thread].on_path)
			most = fmax(most, turns[key->resource] += rates[id].count);
	}
	arr_each(id, model->threads->series) {
		const struct series_key *key = key_of(model, *id);

		if (key->type == SERIES_STEAL && !model->resources[key->resource].host &&
		    turns[key->resource] >= LEAST_CPU_SHARE * most)
			arrput(series, *id);
	}
	return series;
}

/* For each tick, the stolen time in which a thread on the path can have wanted a CPU. */
static double *delays_by_tick(const struct model *model, const uint32_t *steal)
{
	AUTO_FREE bool *stolen = flag_series(model, steal), *wanting = per_series(model, bool);
	AUTO_FREE struct rate *taken = rates_by_tick(model, stolen), *wanted = NULL;
	double *delays = NULL;

	for_each_series(id, model)
		wanting[id] = key_of(model, id)->type <= SERIES_RUNQUEUE &&
			      model->threads[key_of(model, id)->thread].on_path;
	wanted = rates_by_tick(model, wanting);
	for (size_t i = 0; i < arrlenu(model->ticks); i++)
		arrput(delays, taken[i].amount < MATERIAL_STEAL * (double)arrlen(steal) / 2 ?
				       0 :
				       fmin(taken[i].amount, wanted[i].amount));
	return delays;
}

static uint32_t busiest_on_path(const struct comparison *periods)
{
	uint32_t best = 0;
	double most = -1;

	for_each_thread_id(thread, periods->model) {
		double run = thread_amount(periods->model, periods->during, thread, SERIES_RUN);

		if (periods->model->threads[thread].on_path && run > most) {
			most = run;
			best = thread;
		}
	}
	return best;
}

static struct hop steal_hop(const struct comparison *periods, const uint32_t *steal)
{
	struct hop hop = { .thread = busiest_on_path(periods),
			   .threads = 1,
			   .kind = "steal",
			   .verb = "lost to the hypervisor the use of" };

	hop.who = thread_label(periods->model, hop.thread, true);
	arr_each(id, steal) {
		if (periods->during[*id].amount < LEAST_CPU_SHARE *
							  rate_of(periods->during, steal).amount /
							  (double)arrlen(steal))
			continue;
		append(&hop.resource, "%s%s", hop.resource ? ", v" : "v",
		       periods->model->resources[key_of(periods->model, *id)->resource].label);
		arrput(hop.series, *id);
	}
	hop.before = rate_of(periods->before, hop.series);
	hop.during = rate_of(periods->during, hop.series);
	return hop;
}

/* Adds the rest of the path, if the VM's largest stall of that cause leads to someone. */
static void follow_into_host(const struct comparison *periods, const struct cause *cause,
			     struct finding *finding)
{
	const struct model *model = periods->model;
	AUTO_FREE bool *threads = threads_of_vm(model, model->hosts->vm, cause == &cpu_cause);
	AUTO_FREE bool *series = per_series(model, bool);
	struct comparison unloaded = *periods;
	struct finding rest = { 0 };
	struct stall *stalls;

	for_each_series(id, model) {
		const struct series_key *key = key_of(model, id);

		series[id] = threads[key->thread] &&
			     (cause == &cpu_cause ?
				      key->type == SERIES_RUNQUEUE :
				      key->type == SERIES_WAIT && key->state == SNAG_STATE_IOWAIT);
	}
	unloaded.load = 1;
	stalls = gather_stalls(&unloaded, series);
	if (stalls && stalls->cause == cause)
		follow_stall(&unloaded, stalls, &rest);
	stalls_free(stalls);
	if (rest.cause && (rest.culprits || cause == &cpu_cause)) {
		for (; arrlen(rest.path); arrdel(rest.path, 0))
			arrput(finding->path, rest.path[0]);
		for (; arrlen(rest.evidence); arrdel(rest.evidence, 0))
			arrput(finding->evidence, rest.evidence[0]);
		arrsetlen(finding->culprits, 0);
		arr_each(culprit, rest.culprits)
			arrput(finding->culprits, *culprit);
		append(&finding->summary, "; on the host, %s", rest.summary);
		free(finding->advice);
		finding->advice = format("on the host, %s", rest.advice);
	}
	finding_free(&rest);
}

static struct shift shift_of(const double *delays, const bool *normal, struct tick_range window)
{
	AUTO_ARRAY double *before = NULL, *during = NULL;

	for (uint32_t i = 0; i < arrlenu(delays); i++) {
		if (normal[i] || (i >= window.first && i < window.end))
			arrput(*(normal[i] ? &before : &during), delays[i]);
	}
	return test_shift(before, during);
}

static struct finding steal_finding(const struct model *model, const struct baseline *baseline,
				    const uint32_t *steal, struct tick_range window)
{
	struct comparison periods = compare_periods(model, baseline, window);
	struct finding finding = { "cpu-steal",
				   "CPU time stolen by the hypervisor",
				   baseline ? PATTERN_CHANGE : PATTERN_STANDING,
				   window,
				   .share = 1,
				   .is_imposed = true };
	struct hop hop = steal_hop(&periods, steal);

	arrput(finding.path, hop);
	arr_each(id, hop.series)
		arrput(finding.series, *id);
	finding.resource = xstrdup(hop.resource);
	finding.rank = (hop.during.amount - hop.before.amount) * length_s(model, window);
	finding.summary =
		format("the hypervisor (%s) ran something else in place of %s, which %s needed",
		       model->hosts->hypervisor, hop.resource, hop.who);
	finding_add_evidence(
		&finding,
		"its threads' run time includes what was stolen, and is no sign of more work");
	finding.advice = xstrdup(
		"ask whoever runs the host; with its 'snag record --kvm', snag names the culprit");
	if (model->hosts->vm)
		follow_into_host(&periods, &cpu_cause, &finding);
	comparison_free(&periods);
	return finding;
}

/* What the guest made of that time is an echo. The rest is outranked. */
static void give_way(struct finding **findings, struct finding *steal)
{
	for (ptrdiff_t i = arrlen(*findings); i--;) {
		struct finding *other = &(*findings)[i];

		if (other->window.first >= steal->window.end ||
		    steal->window.first >= other->window.end)
			continue;
		if (other->cause && (!starts_with(other->cause, "cpu-") || other->is_imposed)) {
			other->share = other->rank / (other->rank + steal->rank);
			steal->share = fmin(steal->share, 1 - other->share);
			continue;
		}
		finding_free(other);
		arrdel(*findings, i);
	}
}

static void find_steal(struct diagnosis *diagnosis)
{
	const struct model *model = diagnosis->model;
	AUTO_ARRAY uint32_t *steal = steal_on_path(model);
	AUTO_ARRAY double *delays = steal ? delays_by_tick(model, steal) : NULL;
	AUTO_FREE bool *slow = per_tick(model, bool), *normal = per_tick(model, bool);
	AUTO_ARRAY struct tick_range *periods = NULL;
	struct baseline baseline = { model, normal };
	size_t normal_count = 0;

	for (uint32_t i = 0; i < arrlenu(delays); i++) {
		slow[i] = delays[i] >= MATERIAL_STEAL && i >= diagnosis->examined.first &&
			  i < diagnosis->examined.end;
		normal[i] = delays[i] < MATERIAL_STEAL;
	}
	periods = runs_of(model, slow, MIN_SLOW_TICKS);
	arr_each(period, periods)
		memset(normal + period->first, false, period->end - period->first);
	for (uint32_t i = 0; i < arrlenu(delays); i++)
		normal_count += normal[i];
	for (ptrdiff_t i = 0; i < arrlen(periods) && i < MAX_PERIODS; i++) {
		bool has_baseline = normal_count >= MIN_BASELINE_TICKS;
		struct finding finding =
			steal_finding(model, has_baseline ? &baseline : NULL, steal, periods[i]);

		if (has_baseline)
			finding.shift = shift_of(delays, normal, periods[i]);
		give_way(&diagnosis->findings, &finding);
		give_way(&diagnosis->unexplained, &finding);
		arrput(diagnosis->findings, finding);
	}
}

static void find_pauses(struct diagnosis *diagnosis)
{
	const struct model *model = diagnosis->model;

	hm_each(series, model->series) {
		if (series->key.type != SERIES_PAUSE || model->resources[series->key.resource].host)
			continue;
		for_each_sample(walk, &series->samples) {
			struct finding pause = { "cpu-steal",
						 "a pause of the whole guest",
						 PATTERN_CHANGE,
						 { walk.sample.tick, walk.sample.tick + 1 },
						 1,
						 walk.sample.amount,
						 .is_imposed = true };

			if (walk.sample.tick < diagnosis->examined.first ||
			    walk.sample.tick >= diagnosis->examined.end)
				continue;
			pause.resource = xstrdup("every vCPU");
			pause.summary = format(
				"the guest was paused for about %.0f s, from %s by the host's clock",
				walk.sample.amount, model->resources[series->key.resource].label);
			finding_add_evidence(&pause, "%s", pause.summary);
			pause.advice = xstrdup(
				"ask whoever runs the host about a snapshot, backup or migration then");
			arrput(diagnosis->findings, pause);
		}
	}
}

static void follow_disks(struct diagnosis *diagnosis)
{
	arr_each(finding, diagnosis->findings) {
		struct comparison periods;

		if (strcmp(finding->cause, "disk") != 0 || finding->is_imposed ||
		    diagnosis->baseline.model != diagnosis->model)
			continue;
		periods = compare_periods(diagnosis->model, &diagnosis->baseline, finding->window);
		follow_into_host(&periods, &disk_cause, finding);
		comparison_free(&periods);
	}
}

static void add_caveats(struct diagnosis *diagnosis)
{
	const struct model *model = diagnosis->model;
	bool concerns_cpu = arrlen(diagnosis->unexplained);

	arr_each(finding, diagnosis->findings)
		concerns_cpu |= starts_with(finding->cause, "cpu-") && finding->path;
	if (concerns_cpu && !model->hosts->knows_steal)
		arrput(diagnosis->caveats,
		       format("the hypervisor (%s) reports no steal time, so that is unknown: time in which it "
			      "ran something else looks like this guest's own",
			      model->hosts->hypervisor));
	arr_each(resource, model->resources) {
		if (!resource->host && !strcmp(resource->label, "ballooning"))
			arrput(diagnosis->caveats,
			       xstrdup("the hypervisor took memory from this guest by ballooning; "
				       "the view memory_pressure has when and how many pages"));
	}
}

void see_through_hypervisor(struct diagnosis *diagnosis)
{
	if (!diagnosis->model->hosts->hypervisor)
		return;
	find_steal(diagnosis);
	find_pauses(diagnosis);
	if (diagnosis->model->hosts->vm)
		follow_disks(diagnosis);
	if (!arrlen(diagnosis->unexplained))
		arrfree(diagnosis->unexplained);
	add_caveats(diagnosis);
}

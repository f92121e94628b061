// SPDX-License-Identifier: GPL-2.0-or-later
#include "diagnosis.h"

#include "caveats.h"
#include "explain.h"
#include "hangs.h"
#include "roles.h"
#include "standing.h"

/* Of the first third's work. With less in another, an unseen upstream may be the reason. */
#define WORK_DROP 0.5

static bool overlap(struct tick_range a, struct tick_range b)
{
	return a.first < b.end && b.first < a.end;
}

static bool retells(const struct finding *finding, const struct finding *hang)
{
	if (hang->pattern < PATTERN_HANG || !overlap(hang->window, finding->window))
		return false;
	arr_each(culprit, hang->culprits) {
		if (finding->cause == hang->cause && finding->culprits &&
		    finding->culprits->thread == culprit->thread)
			return true;
	}
	return same_verdict(hang, finding);
}

/* A hang also makes its period slow, and says more than the slowdown does. Frees the array. */
static void add_findings(struct diagnosis *diagnosis, struct finding *findings)
{
	arr_each(finding, findings) {
		struct finding **list = finding->cause ? &diagnosis->findings :
							 &diagnosis->unexplained,
			       *hang = NULL;

		arr_each(known, *list)
			hang = retells(finding, known) ? known : hang;
		if (hang) {
			hang->rank = hang->rank > finding->rank ? hang->rank : finding->rank;
			finding_free(finding);
		} else {
			arrput(*list, *finding);
		}
	}
	arrfree(findings);
}

static void explain_periods(struct diagnosis *diagnosis, const struct periods *periods,
			    const struct model *normal, const struct indicator *indicator)
{
	struct baseline baseline = { normal, periods->baseline };

	arr_each(window, periods->slow) {
		struct comparison comparison =
			compare_periods(diagnosis->model, &baseline, *window);

		add_findings(diagnosis, explain_change(&comparison, indicator));
		comparison_free(&comparison);
	}
}

static void diagnose_by_stalls(struct diagnosis *diagnosis, const struct period_choice *choice)
{
	struct periods periods = find_periods(diagnosis->model, choice);

	if (!periods.baseline && choice->other)
		diagnosis->shortfall = "the baseline recording has no interval to compare with";
	else if (!periods.baseline && choice->window)
		diagnosis->shortfall = "the window leaves no normal interval to compare it with";
	else if (!periods.baseline)
		diagnosis->shortfall =
			"there are too few intervals to compare a slow period with a normal one; record for longer";
	explain_periods(diagnosis, &periods, choice->other ?: diagnosis->model, NULL);
	if (periods.spikes && !periods.slow)
		arrput(diagnosis->caveats,
		       format("%d slow interval%s too brief to judge; try --window, or a shorter -i",
			      periods.spikes, periods.spikes > 1 ? "s were" : " was"));
	periods_free(&periods);
}

/* False if it covers too few intervals. Frees its values. */
static bool diagnose_by_indicator(struct diagnosis *diagnosis, const struct period_choice *choice,
				  struct indicator indicator)
{
	struct periods periods = { 0 };
	bool is_enough;

	if (indicator.values)
		periods = indicator_periods(diagnosis->model, &indicator, choice);
	is_enough = periods.baseline;
	explain_periods(diagnosis, &periods, diagnosis->model, &indicator);
	periods_free(&periods);
	free(indicator.values);
	return is_enough;
}

static void diagnose_by_kpi(struct diagnosis *diagnosis, const struct period_choice *choice,
			    const struct kpi *kpi)
{
	struct indicator indicator = indicator_of_kpi(diagnosis->model, kpi);

	if (kpi->note)
		arrput(diagnosis->caveats, xstrdup(kpi->note));
	if (indicator.sense_is_guessed)
		arrput(diagnosis->caveats,
		       format("%s was taken for a %s; a header such as 'latency' or 'tps' settles that",
			      indicator.name,
			      indicator.sense == KPI_LATENCY ? "latency" : "throughput"));
	if (!diagnose_by_indicator(diagnosis, choice, indicator))
		diagnosis->shortfall = "the KPI covers too few of the recording's intervals";
}

static bool has_findings(const struct diagnosis *diagnosis)
{
	return diagnosis->findings || diagnosis->unexplained;
}

static bool work_dropped(const struct model *model)
{
	uint32_t third = arrlenu(model->ticks) / 3;
	double first = 0;
	bool dropped = false;

	for (uint32_t i = 0; third && i < 3; i++) {
		struct comparison part = compare_periods(
			model, NULL, (struct tick_range){ i * third, (i + 1) * third });

		first = i ? first : part.pace.work;
		dropped |= part.pace.work < WORK_DROP * first;
		comparison_free(&part);
	}
	return dropped;
}

/* With no slow period, it may have been slow throughout, or in a way that its stalls do not show. */
static void look_further(struct diagnosis *diagnosis, const struct period_choice *choice,
			 bool has_kpi)
{
	const struct model *model = diagnosis->model;

	if (!has_kpi)
		diagnose_by_indicator(diagnosis, choice, indicator_of_responses(model));
	if (!has_findings(diagnosis) && !choice->other && !choice->baseline)
		add_findings(diagnosis,
			     find_standing(model, diagnosis->examined, &diagnosis->ordinary));
	if (has_kpi || choice->window)
		return;
	if (is_wholly_parked(model))
		diagnosis->shortfall =
			"every thread slept on a futex throughout, as idle and deadlocked ones both do; take stack traces";
	else if (blind_event_loop(model) && work_dropped(model))
		diagnosis->shortfall =
			"an event loop's work dropped, as under less load and with a slow upstream alike; record with --syscalls";
}

static void find_all(struct diagnosis *diagnosis, const struct period_choice *choice,
		     const struct kpi *kpi)
{
	add_findings(diagnosis, find_hangs(diagnosis->model, diagnosis->examined));
	if (kpi)
		diagnose_by_kpi(diagnosis, choice, kpi);
	if (!kpi || (choice->other && !has_findings(diagnosis)))
		diagnose_by_stalls(diagnosis, choice);
	if (!has_findings(diagnosis) && !diagnosis->shortfall)
		look_further(diagnosis, choice, kpi);
	sort_findings(diagnosis->findings);
	sort_findings(diagnosis->unexplained);
	if (has_findings(diagnosis))
		diagnosis->shortfall = NULL;
	if (diagnosis->findings)
		diagnosis->status = STATUS_DEGRADED;
	else if (!diagnosis->shortfall)
		diagnosis->status = diagnosis->unexplained ? STATUS_UNEXPLAINED : STATUS_HEALTHY;
}

int diagnose(struct model *model, const struct diagnosis_options *options,
	     struct diagnosis *diagnosis)
{
	struct tick_range baseline, window;
	struct period_choice choice = { options->good_day,
					options->baseline.text ? &baseline : NULL,
					options->window.text ? &window : NULL };

	*diagnosis = (struct diagnosis){ .model = model, .status = STATUS_INSUFFICIENT };
	if (!model->ticks) {
		diagnosis->shortfall = "the recording is empty";
		return 0;
	}
	if ((choice.baseline && resolve_range(model, &options->baseline, &baseline)) ||
	    (choice.window && resolve_range(model, &options->window, &window)))
		return -1;
	diagnosis->examined = choice.window ? window : all_ticks(model);
	assign_roles(model);
	if (options->good_day && options->good_day->ticks)
		assign_roles(options->good_day);
	arr_each(thread, model->threads)
		diagnosis->threads_on_path += thread->on_path;
	diagnosis->caveats = list_caveats(model);
	find_all(diagnosis, &choice, options->kpi);
	return 0;
}

void diagnosis_free(struct diagnosis *diagnosis)
{
	arr_each(finding, diagnosis->findings)
		finding_free(finding);
	arr_each(finding, diagnosis->unexplained)
		finding_free(finding);
	arr_each(caveat, diagnosis->caveats)
		free(*caveat);
	arrfree(diagnosis->findings);
	arrfree(diagnosis->unexplained);
	arrfree(diagnosis->caveats);
	free(diagnosis->ordinary);
}

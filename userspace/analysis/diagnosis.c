// SPDX-License-Identifier: GPL-2.0-or-later
#include "diagnosis.h"

#include <string.h>

#include "caveats.h"
#include "path.h"
#include "periods.h"
#include "roles.h"

/* Of the added delay. Smaller findings are mostly side effects of the larger ones. */
#define LEAST_SHARE 0.1
/* Smaller stalls are not followed, even though they may lead to the same cause. */
#define LEAST_FOLLOWED 0.02

static bool same_verdict(const struct finding *a, const struct finding *b)
{
	if (a->cause != b->cause || !a->cause)
		return false;
	return !strcmp(a->resource, b->resource) ||
	       (a->culprits && b->culprits && a->culprits[0].thread == b->culprits[0].thread);
}

/* Several paths can end in one place. The first, and largest, stands for them all. */
static void add_finding(struct finding **findings, struct finding *finding)
{
	arr_each(known, *findings) {
		if (same_verdict(known, finding)) {
			known->share += finding->share;
			known->lost_s += finding->lost_s;
			finding_free(finding);
			return;
		}
	}
	arrput(*findings, *finding);
}

static struct finding *explain(const struct comparison *periods, const struct tick_range *window)
{
	const struct model *model = periods->model;
	AUTO_FREE bool *on_path = xcalloc(arrlenu(model->threads), sizeof(*on_path));
	struct finding *findings = NULL;
	struct stall *stalls;
	double added = 0;

	for (size_t i = 0; i < arrlenu(model->threads); i++)
		on_path[i] = model->threads[i].on_path;
	stalls = gather_stalls(periods, on_path);
	arr_each(stall, stalls)
		added += stall->added;
	arr_each(stall, stalls) {
		struct finding finding = { .window = *window,
					   .share = stall->added / added,
					   .lost_s = stall->added *
						     length_s(model, window->first, window->end) };

		if (added < MATERIAL_DELAY || (stall > stalls && finding.share < LEAST_FOLLOWED))
			break;
		follow_stall(periods, stall, &finding);
		add_finding(&findings, &finding);
	}
	stalls_free(stalls);
	return findings;
}

static int by_loss(const void *a, const void *b)
{
	double left = ((const struct finding *)a)->lost_s;
	double right = ((const struct finding *)b)->lost_s;

	return (left < right) - (left > right);
}

static void diagnose_window(struct diagnosis *diagnosis, const bool *baseline,
			    const struct tick_range *window)
{
	const struct model *model = diagnosis->model;
	AUTO_FREE bool *during = xcalloc(arrlenu(model->ticks), sizeof(*during));
	AUTO_ARRAY struct finding *findings = NULL;
	struct comparison periods;

	memset(during + window->first, true, window->end - window->first);
	periods = compare_periods(model, baseline, during);
	findings = explain(&periods, window);
	arr_sort(findings, by_loss);
	arr_each(finding, findings) {
		/* A delay that is spread thin is still a delay. */
		if (finding->share < LEAST_SHARE)
			finding->cause = NULL;
		if (finding > findings && finding->share < LEAST_SHARE)
			finding_free(finding);
		else if (finding->cause)
			arrput(diagnosis->findings, *finding);
		else
			arrput(diagnosis->unexplained, *finding);
	}
	comparison_free(&periods);
}

static void diagnose_periods(struct diagnosis *diagnosis, const struct periods *periods)
{
	arr_each(window, periods->slow)
		diagnose_window(diagnosis, periods->baseline, window);
	if (periods->spikes && !periods->slow)
		arrput(diagnosis->caveats,
		       format("%d slow interval%s too brief to judge; try --window, or a shorter -i",
			      periods->spikes, periods->spikes > 1 ? "s were" : " was"));
	arr_sort(diagnosis->findings, by_loss);
	arr_sort(diagnosis->unexplained, by_loss);
	if (diagnosis->findings)
		diagnosis->status = STATUS_DEGRADED;
	else
		diagnosis->status = diagnosis->unexplained ? STATUS_UNEXPLAINED : STATUS_HEALTHY;
}

int diagnose(struct model *model, const struct diagnosis_options *options,
	     struct diagnosis *diagnosis)
{
	struct tick_range baseline, window;
	struct periods periods;

	*diagnosis = (struct diagnosis){ .model = model, .status = STATUS_INSUFFICIENT };
	diagnosis->caveats = list_caveats(model);
	if (!model->ticks) {
		diagnosis->shortfall = "the recording is empty";
		return 0;
	}
	if ((options->baseline.text && resolve_range(model, &options->baseline, &baseline)) ||
	    (options->window.text && resolve_range(model, &options->window, &window)))
		return -1;
	diagnosis->examined =
		options->window.text ? window : (struct tick_range){ 0, arrlenu(model->ticks) };
	assign_roles(model);
	arr_each(thread, model->threads)
		diagnosis->threads_on_path += thread->on_path;
	periods = find_periods(model, options->baseline.text ? &baseline : NULL,
			       options->window.text ? &window : NULL);
	if (periods.baseline)
		diagnose_periods(diagnosis, &periods);
	else if (options->window.text)
		diagnosis->shortfall = "the window leaves no normal interval to compare it with";
	else
		diagnosis->shortfall = "there are too few intervals to compare a slow period with "
				       "a normal one; record for longer";
	periods_free(&periods);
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
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "contrast.h"

#include <string.h>

static void add_findings(struct contrast *contrast, const struct finding *findings, bool *ticks)
{
	arr_each(finding, findings) {
		memset(ticks + finding->window.first, true,
		       finding->window.end - finding->window.first);
		if (arrlen(contrast->findings) < MAX_DRAWN_FINDINGS)
			arrput(contrast->findings, finding);
	}
}

/* The verdict's own baseline, so that the figures agree. A hang has none: all else will do. */
static struct rate *usual_rates(const struct diagnosis *diagnosis, const struct finding *first,
				const bool *slow)
{
	const struct model *model = diagnosis->model;
	AUTO_FREE bool *rest = per_tick(model, bool);
	struct comparison comparison;
	struct rate *usual;

	if (!diagnosis->baseline.ticks) {
		for (size_t i = 0; i < arrlenu(model->ticks); i++)
			rest[i] = !slow[i];
		return memchr(rest, true, arrlenu(model->ticks)) ? rates_over(model, rest) : NULL;
	}
	comparison = compare_periods(model, &diagnosis->baseline, first->window);
	usual = comparison.before;
	comparison.before = NULL;
	comparison_free(&comparison);
	return usual;
}

struct contrast contrast_of(const struct diagnosis *diagnosis)
{
	const struct model *model = diagnosis->model;
	AUTO_FREE bool *slow = per_tick(model, bool);
	struct contrast contrast = { 0 };

	add_findings(&contrast, diagnosis->findings, slow);
	add_findings(&contrast, diagnosis->unexplained, slow);
	if (contrast.findings)
		contrast.usual = usual_rates(diagnosis, contrast.findings[0], slow);
	else
		memset(slow + diagnosis->examined.first, true,
		       diagnosis->examined.end - diagnosis->examined.first);
	contrast.slow = rates_over(model, slow);
	contrast.scene = scene_of(model, contrast.slow);
	return contrast;
}

void contrast_free(struct contrast *contrast)
{
	scene_free(&contrast->scene);
	arrfree(contrast->findings);
	free(contrast->usual);
	free(contrast->slow);
}

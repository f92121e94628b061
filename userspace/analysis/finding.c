// SPDX-License-Identifier: GPL-2.0-or-later
#include "finding.h"

#define MAX_CULPRITS 16
#define MAX_DESCRIBED 4

void finding_free(struct finding *finding)
{
	arr_each(hop, finding->path) {
		free(hop->who);
		free(hop->resource);
	}
	arr_each(line, finding->evidence)
		free(*line);
	arrfree(finding->path);
	arrfree(finding->evidence);
	arrfree(finding->culprits);
	free(finding->resource);
	free(finding->summary);
	free(finding->advice);
}

struct suspect {
	int64_t key;
	uint32_t thread;
	double weight;
};

static int by_share(const void *a, const void *b)
{
	const struct culprit *left = a, *right = b;

	if (left->share != right->share)
		return left->share < right->share ? 1 : -1;
	return (left->thread > right->thread) - (left->thread < right->thread);
}

/* A process is represented by a real thread where there is one. */
static bool represents_better(const struct model *model, const double *weights, uint32_t thread,
			      uint32_t present)
{
	if (!present || !model->threads[present].tid)
		return true;
	return model->threads[thread].tid && weights[thread] > weights[present];
}

double rank_culprits(const struct model *model, const double *weights, bool by_process,
		     double least, struct culprit **culprits)
{
	struct suspect *suspects = NULL;
	double total = 0;

	for (uint32_t i = 1; i < arrlenu(model->threads); i++) {
		struct suspect *suspect;

		if (!weights[i])
			continue;
		suspect = hm_entry(suspects, by_process ? model->threads[i].pid : (int64_t)i);
		suspect->weight += weights[i];
		if (represents_better(model, weights, i, suspect->thread))
			suspect->thread = i;
	}
	hm_each(suspect, suspects)
		total += suspect->weight > 0 ? suspect->weight : 0;
	hm_each(suspect, suspects) {
		struct culprit culprit = { &model->threads[suspect->thread], 0, by_process };

		if (suspect->weight <= 0 || suspect->weight < least * total || !culprit.thread->pid)
			continue;
		culprit.share = suspect->weight / total;
		arrput(*culprits, culprit);
	}
	hmfree(suspects);
	arr_sort(*culprits, by_share);
	while (arrlen(*culprits) > MAX_CULPRITS)
		(void)arrpop(*culprits);
	return total;
}

char *describe_culprits(const struct culprit *culprits)
{
	char *text = xstrdup("");

	for (ptrdiff_t i = 0; i < arrlen(culprits) && i < MAX_DESCRIBED; i++) {
		AUTO_FREE char *label = thread_label(culprits[i].thread, culprits[i].is_process);

		append(&text, "%s%s %.0f%%", i ? ", " : "", label, 100 * culprits[i].share);
	}
	if (arrlen(culprits) > MAX_DESCRIBED)
		append(&text, ", and others");
	return text;
}

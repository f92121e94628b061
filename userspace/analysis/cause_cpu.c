// SPDX-License-Identifier: GPL-2.0-or-later
/* Runnable, and not running: because of a quota, other processes, or the service's own threads. */
#include <math.h>
#include <string.h>

#include "cause.h"

/* Outsiders who take this much also make the service's threads queue behind each other. */
#define OUTSIDERS_SHARE 0.3
#define OWN_SHARE 0.5
/* Of the worst victim's added delay, which the cgroup's added throttling must reach. */
#define THROTTLED_SHARE 0.5
/* Or this, half of the default periods: old kernels count too little of the time. */
#define THROTTLED_PER_S 5
#define LEAST_CULPRIT 0.02
#define LEAST_CPU 0.25 /* of the delay on the worst CPU */
#define CPU_PREFIX "CPU "

static bool cpu_claims(const struct comparison *periods, const struct series_key *key,
		       uint32_t *resource)
{
	return key->type == SERIES_RUNQUEUE;
}

/* The series that break the stall's threads' run-queue time down by CPU and holder. */
static uint32_t *breakdown(const struct model *model, const struct stall *stall)
{
	uint32_t *ids = NULL;

	arr_each(queue, stall->series) {
		arr_each(id, model->threads[key_of(model, *queue)->thread].series) {
			if (key_of(model, *id)->type == SERIES_CPU)
				arrput(ids, *id);
		}
	}
	return ids;
}

static int by_name(const void *a, const void *b)
{
	return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

static char *cpu_describe(const struct comparison *periods, const struct stall *stall)
{
	const struct model *model = periods->model;
	AUTO_FREE double *delays = xcalloc(arrlenu(model->resources), sizeof(*delays));
	AUTO_ARRAY uint32_t *ids = breakdown(model, stall);
	AUTO_ARRAY const char **names = NULL;
	double worst = 0;
	char *text;

	arr_each(id, ids)
		delays[key_of(model, *id)->resource] += added_amount(periods, *id);
	for (size_t i = 1; i < arrlenu(model->resources); i++)
		worst = fmax(worst, delays[i]);
	for (size_t i = 1; i < arrlenu(model->resources); i++) {
		const char *label = model->resources[i].label;

		if (delays[i] > 0 && delays[i] >= LEAST_CPU * worst)
			arrput(names, label + strspn(label, CPU_PREFIX));
	}
	if (!names)
		return xstrdup("a CPU");
	arr_sort(names, by_name);
	text = xstrdup(arrlen(names) > 1 ? "CPUs " : CPU_PREFIX);
	arr_each(name, names)
		append(&text, "%s%s", name == names ? "" : ",", *name);
	return text;
}

/* The victims' own processes, and the like-named workers of a forking server. */
static bool is_own(const struct model *model, const struct stall *stall,
		   const struct thread *holder)
{
	arr_each(id, stall->series) {
		const struct thread *victim = &model->threads[key_of(model, *id)->thread];

		if (victim->pid == holder->pid ||
		    (holder->on_path && !strcmp(victim->process, holder->process)))
			return true;
	}
	return false;
}

static void conclude_contention(struct finding *finding)
{
	AUTO_FREE char *takers = describe_culprits(finding->culprits);
	AUTO_FREE char *first = thread_label(finding->culprits[0].thread, true);
	const char *victim = arrlast(finding->path).thread->process;

	finding->cause = "cpu-contention";
	finding->title = "CPU contention";
	finding->summary = format("%s waited for %s, which went to %s", arrlast(finding->path).who,
				  finding->resource, first);
	arrput(finding->evidence, format("%s went to: %s", finding->resource, takers));
	finding->advice = format("move or renice %s, or widen %s's CPU affinity",
				 finding->culprits[0].thread->process, victim);
}

static void conclude_saturation(struct finding *finding)
{
	AUTO_FREE char *takers = describe_culprits(finding->culprits);
	const char *victim = arrlast(finding->path).thread->process;

	finding->cause = "cpu-saturation";
	finding->title = "CPU saturation";
	finding->summary = format("%s's own threads wanted more than %s could give", victim,
				  finding->resource);
	arrput(finding->evidence, format("%s went to: %s", finding->resource, takers));
	finding->advice = format("give %s more CPUs, or profile its busiest threads", victim);
}

static bool is_member(const struct resource *cgroup, int pid)
{
	arr_each(member, cgroup->members) {
		if (*member == pid)
			return true;
	}
	return false;
}

/* Throttling looks like any other wait for a CPU, whoever gets that meanwhile. */
static bool conclude_quota(const struct comparison *periods, struct finding *finding)
{
	const struct model *model = periods->model;
	const struct hop *hop = &arrlast(finding->path);
	double enough = THROTTLED_SHARE * fmax(hop->during - hop->before, 0) / hop->threads;
	struct rate most = { 0 };
	uint32_t found = 0;

	for (uint32_t id = 0; id < hmlenu(model->series); id++) {
		const struct series_key *key = key_of(model, id);
		struct rate rise = { periods->during[id].amount - periods->before[id].amount,
				     periods->during[id].count - periods->before[id].count };

		if (key->type == SERIES_THROTTLED && rise.amount > most.amount &&
		    (rise.amount > enough || rise.count >= THROTTLED_PER_S) &&
		    is_member(&model->resources[key->resource], hop->thread->pid)) {
			most = rise;
			found = key->resource;
		}
	}
	if (!found)
		return false;
	finding->cause = "cpu-quota";
	finding->title = "a CPU quota";
	free(finding->resource);
	finding->resource = format("cgroup %s", model->resources[found].label);
	finding->summary = format("%s ran out of the CPU quota of %s", hop->who, finding->resource);
	arrput(finding->evidence, format("%s was throttled %.0f more times a second, for %.0f ms/s",
					 finding->resource, most.count, 1e3 * most.amount));
	finding->advice = format("raise the CPU limit of %s, or see what else in it uses the quota",
				 finding->resource);
	return true;
}

/* Waiting for an idle CPU under no quota is left unexplained: that may be a hypervisor. */
static void cpu_conclude(const struct comparison *periods, const struct stall *stall,
			 struct finding *finding)
{
	const struct model *model = periods->model;
	size_t count = arrlenu(model->threads);
	AUTO_FREE double *outsiders = xcalloc(count, sizeof(double));
	AUTO_FREE double *own = xcalloc(count, sizeof(double));
	AUTO_ARRAY uint32_t *ids = breakdown(model, stall);

	if (conclude_quota(periods, finding))
		return;
	arr_each(id, ids)
		outsiders[key_of(model, *id)->peer] += added_amount(periods, *id);
	for (size_t i = 1; i < count; i++) {
		if (outsiders[i] && is_own(model, stall, &model->threads[i])) {
			own[i] = outsiders[i];
			outsiders[i] = 0;
		}
	}
	if (rank_culprits(model, outsiders, true, LEAST_CULPRIT, &finding->culprits) >=
		    OUTSIDERS_SHARE * stall->added &&
	    finding->culprits) {
		conclude_contention(finding);
		return;
	}
	arrfree(finding->culprits);
	if (rank_culprits(model, own, false, 0, &finding->culprits) >= OWN_SHARE * stall->added)
		conclude_saturation(finding);
}

const struct cause cpu_cause = {
	.claims = cpu_claims,
	.describe = cpu_describe,
	.conclude = cpu_conclude,
};

// SPDX-License-Identifier: GPL-2.0-or-later
#include "model.h"

#include <math.h>
#include <string.h>

#define DAY_S 86400

void model_free(struct model *model)
{
	arr_each(thread, model->threads) {
		free(thread->comm);
		arrfree(thread->series);
	}
	arr_each(resource, model->resources) {
		free(resource->type);
		free(resource->label);
		arrfree(resource->members);
	}
	arrfree(model->ticks);
	arrfree(model->threads);
	arrfree(model->resources);
	hmfree(model->series);
	arrfree(model->samples);
	arrfree(model->spells);
	shfree(model->losses);
}

double length_s(const struct model *model, uint32_t first_tick, uint32_t end_tick)
{
	double total_s = 0;

	for (uint32_t i = first_tick; i < end_tick; i++)
		total_s += model->ticks[i].span_s;
	return total_s;
}

bool resource_is(const struct model *model, uint32_t resource, const char *type)
{
	return !strcmp(model->resources[resource].type, type);
}

char *thread_label(const struct thread *thread, bool as_process)
{
	if (!thread->pid)
		return xstrdup("several processes");
	if (as_process || !thread->tid || thread->tid == thread->pid)
		return format("%s (%d)", thread->process, thread->pid);
	return format("%s (%d, in %s %d)", thread->comm, thread->tid, thread->process, thread->pid);
}

double time_of_day_s(const struct model *model, uint32_t tick, bool at_end)
{
	const struct tick *at = &model->ticks[tick];
	double wall_s = (double)at->end_wall_ns / 1e9 - (at_end ? 0 : at->span_s);

	return fmod(fmod(wall_s + (double)model->utc_offset_s, DAY_S) + DAY_S, DAY_S);
}

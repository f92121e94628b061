// SPDX-License-Identifier: GPL-2.0-or-later
#include "waitings.h"

#include "analysis/periods.h"
#include "store/words.h"

/* Of more resources than this of one kind, those with less than this share are folded. */
#define MOST_UNFOLDED 3
#define LEAST_NAMED_SHARE 0.1

struct scene scene_of(const struct model *model, const struct rate *rates)
{
	struct scene scene = { model, rates, NULL };

	for_each_series(id, model) {
		if (key_of(model, id)->type == SERIES_SECTORS && rates[id].count > 0)
			arrput(scene.io_series, id);
	}
	return scene;
}

void scene_free(struct scene *scene)
{
	arrfree(scene->io_series);
}

struct awaited awaited_of(const struct model *model, uint32_t id)
{
	const struct series *series = &model->series[id];
	const struct resource *resource = &model->resources[series->key.resource];

	if (series->key.type == SERIES_RUNQUEUE)
		return (struct awaited){ 0, KIND_CPU };
	if (series->upstream && series->is_stall)
		return (struct awaited){ series->upstream, SNAG_KIND_SOCKET };
	if (resource->disk && series->key.state == SNAG_STATE_IOWAIT)
		return (struct awaited){ resource->disk, SNAG_KIND_DISK };
	return (struct awaited){ resource->object ?: series->key.resource, series->key.kind };
}

bool is_same_awaited(struct awaited a, struct awaited b)
{
	return a.resource == b.resource && (a.resource || a.kind == b.kind);
}

uint32_t *waits_of(const struct model *model, const uint32_t *crew)
{
	uint32_t *series = NULL;

	arr_each(thread, crew) {
		arr_each(id, model->threads[*thread].series) {
			enum doing doing = doing_of(&model->series[*id]);

			if (doing != DOING_RUN && doing < NR_DOINGS)
				arrput(series, *id);
		}
	}
	return series;
}

static struct waiting *by_resource(const struct scene *scene, const uint32_t *series)
{
	struct waiting *map = NULL;

	arr_each(id, series) {
		struct waiting *waiting = hm_entry(map, awaited_of(scene->model, *id));

		arrput(waiting->series, *id);
		rate_add(&waiting->rate, &scene->rates[*id]);
		if (doing_of(&scene->model->series[*id]) != DOING_IDLE)
			waiting->delay += scene->rates[*id].amount;
	}
	return map;
}

static void fold_into(struct waiting *rest, const struct waiting *waiting)
{
	arr_each(id, waiting->series)
		arrput(rest->series, *id);
	rate_add(&rest->rate, &waiting->rate);
	rest->delay += waiting->delay;
	rest->folded += waiting->key.resource && waiting->rate.amount > 0;
}

static bool stands_out(const struct waiting *waiting, const struct waiting *all)
{
	return waiting->key.resource && waiting->rate.amount > 0 &&
	       (all->folded <= MOST_UNFOLDED ||
		waiting->rate.amount > LEAST_NAMED_SHARE * all->rate.amount ||
		waiting->delay > LEAST_NAMED_SHARE * all->delay);
}

static int by_weight(const void *a, const void *b)
{
	const struct waiting *left = a, *right = b;

	if (left->delay >= MATERIAL_DELAY || right->delay >= MATERIAL_DELAY)
		return descending(left->delay, right->delay);
	return descending(left->rate.amount, right->rate.amount);
}

/* A thousand threads may each wait on a futex or a pipe of their own. */
struct waiting *gather_waitings(const struct scene *scene, const uint32_t *series)
{
	struct waiting all[KIND_CPU + 1] = { 0 }, rest[KIND_CPU + 1] = { 0 };
	struct waiting *map = by_resource(scene, series), *waitings = NULL;

	hm_each(waiting, map)
		fold_into(&all[waiting->key.kind], waiting);
	hm_each(waiting, map) {
		if (stands_out(waiting, &all[waiting->key.kind])) {
			arrput(waitings, *waiting);
			continue;
		}
		fold_into(&rest[waiting->key.kind], waiting);
		arrfree(waiting->series);
	}
	hmfree(map);
	for (uint32_t kind = 0; kind <= KIND_CPU; kind++) {
		arrfree(all[kind].series);
		rest[kind].key.kind = kind;
		if (rest[kind].rate.amount > 0)
			arrput(waitings, rest[kind]);
		else
			arrfree(rest[kind].series);
	}
	arr_sort(waitings, by_weight);
	return waitings;
}

void waitings_free(struct waiting *waitings)
{
	arr_each(waiting, waitings)
		arrfree(waiting->series);
	arrfree(waitings);
}

static char *kind_label(const struct waiting *waiting)
{
	const char *kind;

	if (waiting->key.kind == KIND_CPU)
		return xstrdup("a CPU");
	kind = kind_words.words[waiting->key.kind];
	if (waiting->key.kind == SNAG_KIND_OTHER)
		kind = "other waits";
	return waiting->folded > 1 ? format("%s x%d", kind, waiting->folded) : xstrdup(kind);
}

char *waiting_label(const struct model *model, const struct waiting *waiting)
{
	const struct resource *resource = &model->resources[waiting->key.resource];

	if (!waiting->key.resource)
		return kind_label(waiting);
	if (resource->side == SNAG_SIDE_SERVER)
		return format("clients of %s", resource->label);
	if (resource->side == SNAG_SIDE_CLIENT)
		return format("server %s", resource->label);
	if (resource_is(model, waiting->key.resource, RESOURCE_SITE))
		return format("kernel %s", resource->label);
	if (resource_is(model, waiting->key.resource, RESOURCE_DISK))
		return format("disk %s", resource->label);
	return xstrdup(resource->label);
}

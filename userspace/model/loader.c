// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader.h"

#include <math.h>
#include <string.h>

#include "base/assets.h"
#include "base/clock.h"
#include "base/error.h"
#include "join.h"
#include "rows.h"

/* The clocks of two recorders are read at slightly different moments. */
#define OVERLAP_SLACK_S 0.1

struct source {
	struct recording *recording;
	char *boot_id, *hostname;
	long utc_offset_s;
	bool sampled, has_exchanges;
	double start_wall_s;
	bool is_loaded;
};

struct identity {
	char *key;
	uint32_t value;
};

typedef bool (*row_fn)(void *context, sqlite3_stmt *row);

static int each_row(struct recording *recording, const char *query, row_fn take, void *context)
{
	AUTO_FINALIZE sqlite3_stmt *row = sql_prepare(recording->db, asset_model_sql, query);
	int result = SQLITE_ERROR;

	while (row && (result = sqlite3_step(row)) == SQLITE_ROW) {
		if (!take(context, row)) {
			fail("%s is damaged: its %s do not fit together", recording->name, query);
			return remedy("fetch it again");
		}
	}
	return result == SQLITE_DONE ? 0 : recording_fail(recording);
}

uint32_t identify(struct loader *loader, char *identity, size_t fresh)
{
	ptrdiff_t at = shgeti(loader->known, identity);

	if (at < 0)
		shput(loader->known, identity, fresh);
	free(identity);
	return at < 0 ? fresh : loader->known[at].value;
}

static bool take_facts(void *context, sqlite3_stmt *row)
{
	struct source *source = context;

	source->boot_id = sql_text(row, 0) ?: xstrdup("");
	source->utc_offset_s = number(row, 1);
	source->sampled = number(row, 2);
	source->start_wall_s = seconds(row, 3);
	source->hostname = sql_text(row, 4) ?: xstrdup(source->recording->name);
	source->has_exchanges = number(row, 5);
	return fabs((double)source->utc_offset_s) < DAY_S;
}

static bool take_tick(void *context, sqlite3_stmt *row)
{
	struct loader *loader = context;
	struct tick tick = { loader->offset_s + seconds(row, 1), seconds(row, 2) - seconds(row, 1),
			     number(row, 3) };

	if (number(row, 0) < 1)
		return false;
	if (arrlenu(loader->model->ticks) == loader->first_tick)
		loader->forgotten_ticks = number(row, 0) - 1;
	arrput(loader->model->ticks, tick);
	return tick.span_s > 0 && number(row, 0) - loader->forgotten_ticks ==
					  arrlen(loader->model->ticks) - loader->first_tick;
}

static bool take_loss(void *context, sqlite3_stmt *row)
{
	AUTO_FREE char *reason = sql_text(row, 0);

	if (reason)
		model_add_loss(((struct loader *)context)->model,
			       &(struct loss){ reason, sqlite3_column_double(row, 1) });
	return reason;
}

static int load_file(struct loader *loader, struct recording *recording)
{
	static const struct {
		const char *query;
		row_fn take;
	} parts[] = {
		{ "ticks", take_tick },	       { "threads", take_thread },
		{ "processes", take_process }, { "resources", take_resource },
		{ "members", take_member },    { "volumes", take_volume },
		{ "cgroups", take_cgroup },    { "holders", take_holder },
		{ "losses", take_loss },       { "states", take_states },
		{ "tails", take_tails },       { "series", take_series },
		{ "packs", take_pack },	       { "samples", take_sample },
	};
	struct file_resource nothing = { 0 };
	int err = 0;

	loader->first_tick = arrlenu(loader->model->ticks);
	arrput(loader->threads, 0);
	arrput(loader->series, 0);
	arrput(loader->tails, (struct tails){ 0 });
	arrput(loader->resources, nothing);
	for (size_t i = 0; !err && i < ARRAY_SIZE(parts); i++)
		err = each_row(recording, parts[i].query, parts[i].take, loader);
	arr_each(resource, loader->resources)
		arrfree(resource->services);
	arrfree(loader->resources);
	arrfree(loader->threads);
	hmfree(loader->holders);
	hmfree(loader->distinct_series);
	arrfree(loader->series);
	arrfree(loader->states);
	arrfree(loader->tails);
	return err;
}

static int load_source(struct loader *loader, const struct source *source,
		       const struct source *first)
{
	const struct tick *ticks = loader->model->ticks;
	struct host *host = loader->model->hosts;

	loader->offset_s = source->start_wall_s - first->start_wall_s;
	if (ticks &&
	    loader->offset_s + OVERLAP_SLACK_S < arrlast(ticks).start_s + arrlast(ticks).span_s) {
		fail("%s overlaps another of the recordings", source->recording->name);
		return remedy("diagnose them one at a time");
	}
	host->sampled |= source->sampled;
	host->has_exchanges &= source->has_exchanges;
	return load_file(loader, source->recording);
}

/* The first source, and those after it that are of the same boot. */
static int load_host(struct model *model, struct source *first, const struct source *end)
{
	struct loader loader = { .model = model };
	struct host host = { .has_exchanges = true };
	int err = 0;

	model_init(model);
	model->utc_offset_s = first->utc_offset_s;
	host.name = model_keep(model, xstrdup(first->hostname));
	arrput(model->hosts, host);
	sh_new_arena(loader.known);
	for (struct source *source = first; !err && source < end; source++) {
		if (source->start_wall_s && !strcmp(source->boot_id, first->boot_id)) {
			source->is_loaded = true;
			err = load_source(&loader, source, first);
		}
	}
	model->hosts->ticks = all_ticks(model);
	shfree(loader.known);
	hmfree(loader.processes);
	return err;
}

/* A file with no interval has no start, and goes last. */
static int by_start(const void *a, const void *b)
{
	double left = ((const struct source *)a)->start_wall_s ?: 1e30;
	double right = ((const struct source *)b)->start_wall_s ?: 1e30;

	return (left > right) - (left < right);
}

static int load_hosts(struct model *model, struct source *sources, size_t count)
{
	AUTO_ARRAY struct model *hosts = NULL;
	int err = 0;

	qsort(sources, count, sizeof(*sources), by_start);
	for (size_t i = 0; !err && i < count; i++) {
		if (!i || (!sources[i].is_loaded && sources[i].start_wall_s))
			err = load_host(arraddnptr(hosts, 1), &sources[i], sources + count);
	}
	err = err ?: join_hosts(hosts, model);
	arr_each(host, hosts)
		model_free(host);
	return err;
}

int model_load(struct model *model, struct recording *const *recordings, size_t count)
{
	AUTO_FREE struct source *sources = xcalloc(count, sizeof(*sources));
	int err = 0;

	*model = (struct model){ 0 };
	for (size_t i = 0; !err && i < count; i++) {
		sources[i].recording = recordings[i];
		err = each_row(recordings[i], "facts", take_facts, &sources[i]);
	}
	err = err ?: load_hosts(model, sources, count);
	group_pools(model);
	hm_each(series, model->series)
		samples_index(&series->samples);
	for (size_t i = 0; i < count; i++) {
		free(sources[i].boot_id);
		free(sources[i].hostname);
	}
	return err;
}

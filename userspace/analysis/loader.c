// SPDX-License-Identifier: GPL-2.0-or-later
#include "loader.h"

#include <string.h>
#include <sys/param.h>

#include "base/assets.h"
#include "base/error.h"
#include "store/sql.h"
#include "store/words.h"

/* The clocks of two recorders are read at slightly different moments. */
#define OVERLAP_SLACK_S 0.1

struct source {
	struct recording *recording;
	char *boot_id;
	long utc_offset_s;
	bool sampled;
	double start_wall_s;
};

struct identity {
	char *key;
	uint32_t value;
};

struct loader {
	struct model *model;
	struct identity *known; /* threads and resources, which several files may share */
	/* Of the file that is being read: */
	double offset_s;
	uint32_t first_tick;
	uint32_t *threads, *resources; /* from its ids to the model's */
};

/* False for a row that makes no sense. */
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

static int64_t number(sqlite3_stmt *row, int column)
{
	return sqlite3_column_int64(row, column);
}

static double seconds(sqlite3_stmt *row, int column)
{
	return (double)number(row, column) / 1e9;
}

static char *text(sqlite3_stmt *row, int column, const char *otherwise)
{
	return sql_text(row, column) ?: xstrdup(otherwise);
}

static bool look_up(const uint32_t *ids, int64_t id, uint32_t *index)
{
	if (id < 0 || id >= arrlen(ids))
		return false;
	*index = ids[id];
	return true;
}

/* Gives the index that goes with an identity: `fresh`, unless it has one already. */
static uint32_t identify(struct loader *loader, char *identity, size_t fresh)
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

	source->boot_id = text(row, 0, "");
	source->utc_offset_s = number(row, 1);
	source->sampled = number(row, 2);
	source->start_wall_s = seconds(row, 3);
	return true;
}

static bool take_tick(void *context, sqlite3_stmt *row)
{
	struct loader *loader = context;
	struct tick tick = { loader->offset_s + seconds(row, 1), seconds(row, 2) - seconds(row, 1),
			     number(row, 3) };

	arrput(loader->model->ticks, tick);
	return number(row, 0) == arrlen(loader->model->ticks) - loader->first_tick &&
	       tick.span_s > 0;
}

static bool take_thread(void *context, sqlite3_stmt *row)
{
	struct loader *loader = context;
	struct model *model = loader->model;
	struct thread fresh = { .pid = (int)number(row, 1), .tid = (int)number(row, 2) }, *thread;
	uint32_t index = identify(loader,
				  format("thread %d %d %lld", fresh.pid, fresh.tid,
					 (long long)number(row, 4)),
				  arrlenu(model->threads));

	if (index == arrlenu(model->threads))
		arrput(model->threads, fresh);
	thread = &model->threads[index];
	free(thread->comm);
	thread->comm = text(row, 3, "?");
	if (thread->role != SNAG_ROLE_TARGET)
		thread->role = (enum snag_role)number(row, 5);
	thread->kernel = number(row, 6);
	arrput(loader->threads, index);
	return number(row, 0) == arrlen(loader->threads) - 1;
}

static char *resource_label(sqlite3_stmt *row)
{
	AUTO_FREE char *detail = sql_text(row, 4);
	char *label = sql_text(row, 5) ?: text(row, 2, "?");

	if (detail)
		append(&label, " (%s)", detail);
	return label;
}

/* glibc's condition variables and rwlocks each wait on the two halves of one 64-bit word. */
static uint32_t object_of(struct loader *loader, int64_t pid, const char *label, uint32_t index)
{
	unsigned long long address;

	if (sscanf(label, "futex 0x%llx", &address) != 1)
		return index;
	return identify(loader, format("word %lld %llx", (long long)pid, address / 8), index);
}

/* A file's disk is always written before the file. */
static bool take_resource(void *context, sqlite3_stmt *row)
{
	struct loader *loader = context;
	struct model *model = loader->model;
	struct resource fresh = { .type = text(row, 1, "?"),
				  .label = resource_label(row),
				  .side = (enum snag_side)number(row, 6) };
	bool sound = look_up(loader->resources, number(row, 7), &fresh.disk);
	uint32_t index = identify(loader,
				  format("%s %lld %d %s", fresh.type, (long long)number(row, 3),
					 fresh.side, fresh.label),
				  arrlenu(model->resources));

	if (index == arrlenu(model->resources)) {
		fresh.object = object_of(loader, number(row, 3), fresh.label, index);
		arrput(model->resources, fresh);
	} else {
		free(fresh.type);
		free(fresh.label);
	}
	arrput(loader->resources, index);
	return sound && number(row, 0) == arrlen(loader->resources) - 1;
}

static bool take_member(void *context, sqlite3_stmt *row)
{
	struct loader *loader = context;
	struct resource *resources = loader->model->resources;
	uint32_t epoll, member;

	if (!look_up(loader->resources, number(row, 0), &epoll) ||
	    !look_up(loader->resources, number(row, 1), &member))
		return false;
	if (resources[member].side == SNAG_SIDE_SERVER)
		resources[epoll].has_server = true;
	else if (resources[member].side == SNAG_SIDE_CLIENT)
		resources[epoll].upstream = member;
	return true;
}

static bool take_quota(void *context, sqlite3_stmt *row)
{
	struct loader *loader = context;
	uint32_t cgroup;

	if (!look_up(loader->resources, number(row, 0), &cgroup))
		return false;
	arrput(loader->model->resources[cgroup].members, (int)number(row, 1));
	return true;
}

static bool take_loss(void *context, sqlite3_stmt *row)
{
	struct model *model = ((struct loader *)context)->model;
	AUTO_FREE char *reason = text(row, 0, "?");
	struct loss *known = shgetp_null(model->losses, reason);
	struct loss loss = { reason, sqlite3_column_double(row, 1) };

	if (known)
		known->count += loss.count;
	else
		shputs(model->losses, loss);
	return true;
}

static uint32_t series_of(struct model *model, const struct series_key *key)
{
	size_t before = hmlenu(model->series);
	struct series *series = hm_entry(model->series, *key);

	if (hmlenu(model->series) > before)
		arrput(model->threads[key->thread].series, before);
	return series - model->series;
}

static void add_sample(struct model *model, const struct series_key *key, uint32_t tick,
		       double amount, double count)
{
	struct sample sample = { series_of(model, key), tick, (float)amount, (float)count };

	arrput(model->samples, sample);
}

static bool read_key(const struct loader *loader, sqlite3_stmt *row, struct series_key *key)
{
	*key = (struct series_key){ .type = number(row, 2),
				    .state = number(row, 6),
				    .kind = number(row, 7),
				    .op = number(row, 8),
				    .how = number(row, 9) };
	return key->type < NR_SERIES_TYPES && key->kind < SNAG_NR_KINDS &&
	       look_up(loader->threads, number(row, 3), &key->thread) &&
	       look_up(loader->resources, number(row, 4), &key->resource) &&
	       look_up(loader->threads, number(row, 5), &key->peer);
}

static void note_lifetime(struct thread *thread, const struct spell *ticks)
{
	if (!thread->end_tick || ticks->first_tick < thread->first_tick)
		thread->first_tick = ticks->first_tick;
	thread->end_tick = MAX(thread->end_tick, ticks->end_tick);
}

static bool take_sample(void *context, sqlite3_stmt *row)
{
	struct loader *loader = context;
	struct model *model = loader->model;
	int64_t first = number(row, 0), last = number(row, 1);
	struct series_key key;
	struct spell spell;

	if (!read_key(loader, row, &key) || first < 1 || last < first ||
	    last > arrlen(model->ticks) - loader->first_tick)
		return false;
	spell = (struct spell){ 0, loader->first_tick + first - 1, loader->first_tick + last };
	if (key.type <= SERIES_WAIT)
		note_lifetime(&model->threads[key.thread], &spell);
	if (sqlite3_column_type(row, 10) == SQLITE_NULL) {
		spell.series = series_of(model, &key);
		arrput(model->spells, spell);
		return true;
	}
	add_sample(model, &key, spell.first_tick,
		   key.type == SERIES_SECTORS ? (double)number(row, 10) : seconds(row, 10),
		   (double)number(row, 11));
	if (key.type == SERIES_CPU) {
		key = (struct series_key){ .thread = key.thread, .type = SERIES_RUNQUEUE };
		add_sample(model, &key, spell.first_tick, 0, (double)number(row, 11));
	}
	return true;
}

static int load_file(struct loader *loader, struct recording *recording)
{
	static const struct {
		const char *query;
		row_fn take;
	} parts[] = {
		{ "ticks", take_tick },		{ "threads", take_thread },
		{ "resources", take_resource }, { "members", take_member },
		{ "quotas", take_quota },	{ "losses", take_loss },
		{ "samples", take_sample },
	};
	int err = 0;

	loader->first_tick = arrlenu(loader->model->ticks);
	arrput(loader->threads, 0);
	arrput(loader->resources, 0);
	for (size_t i = 0; !err && i < ARRAY_SIZE(parts); i++)
		err = each_row(recording, parts[i].query, parts[i].take, loader);
	arrfree(loader->threads);
	arrfree(loader->resources);
	return err;
}

static int load_source(struct loader *loader, const struct source *source,
		       const struct source *first)
{
	const struct tick *ticks = loader->model->ticks;

	loader->offset_s = source->start_wall_s - first->start_wall_s;
	if (strcmp(source->boot_id, first->boot_id) != 0) {
		fail("%s and %s come from different hosts or boots", first->recording->name,
		     source->recording->name);
		return remedy("diagnose them one at a time");
	}
	if (ticks &&
	    loader->offset_s + OVERLAP_SLACK_S < arrlast(ticks).start_s + arrlast(ticks).span_s) {
		fail("%s overlaps another of the recordings", source->recording->name);
		return remedy("diagnose them one at a time");
	}
	loader->model->sampled |= source->sampled;
	return load_file(loader, source->recording);
}

static void name_processes(struct model *model)
{
	struct {
		int key;
		const char *value;
	} *leaders = NULL;

	arr_each(thread, model->threads) {
		if (thread->tid == thread->pid)
			hmput(leaders, thread->pid, thread->comm);
	}
	arr_each(thread, model->threads)
		thread->process = thread->tid == thread->pid  ? thread->comm :
				  hmget(leaders, thread->pid) ?:
								"?";
	hmfree(leaders);
}

/* A file with no interval has no start, and goes last. */
static int by_start(const void *a, const void *b)
{
	double left = ((const struct source *)a)->start_wall_s ?: 1e30;
	double right = ((const struct source *)b)->start_wall_s ?: 1e30;

	return (left > right) - (left < right);
}

int model_load(struct model *model, struct recording *const *recordings, size_t count)
{
	AUTO_FREE struct source *sources = xcalloc(count, sizeof(*sources));
	struct resource nothing = { .type = xstrdup(""), .label = xstrdup("") };
	struct thread nobody = { .comm = xstrdup("?") };
	struct loader loader = { .model = model };
	int err = 0;

	*model = (struct model){ 0 };
	arrput(model->threads, nobody);
	arrput(model->resources, nothing);
	sh_new_strdup(model->losses);
	sh_new_arena(loader.known);
	for (size_t i = 0; !err && i < count; i++) {
		sources[i].recording = recordings[i];
		err = each_row(recordings[i], "facts", take_facts, &sources[i]);
	}
	qsort(sources, count, sizeof(*sources), by_start);
	for (size_t i = 0; !err && i < count && sources[i].start_wall_s; i++)
		err = load_source(&loader, &sources[i], sources);
	model->utc_offset_s = sources->utc_offset_s;
	name_processes(model);
	for (size_t i = 0; i < count; i++)
		free(sources[i].boot_id);
	shfree(loader.known);
	return err;
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "writer.h"

#include <string.h>

#include "base/assets.h"
#include "base/error.h"
#include "base/text.h"
#include "batch.h"
#include "tallies.h"
#include "words.h"

/* clang-format off */
#define STATEMENTS(X)								\
	X(fact) X(word) X(tick) X(thread) X(resource) X(detail) X(states)	\
	X(series) X(amend_series) X(spell) X(amend_spell) X(end_spell)		\
	X(io) X(member) X(end_member)						\
	X(process) X(disk_base)						\
	X(holder) X(kept_waiting) X(dirty) X(busy) X(pressure)			\
	X(cgroup_member) X(throttle) X(loss)
#define AS_ENUM(name) SQL_##name,
#define AS_NAME(name) #name,

enum statement { STATEMENTS(AS_ENUM) NR_STATEMENTS };
static const char *const statement_names[] = { STATEMENTS(AS_NAME) };
/* Each interval may have thousands of such rows. They hold numbers alone. */
static const enum statement batched[] = { SQL_states, SQL_series };
#define MAX_BATCHED_COLUMNS 16

struct value {
	int64_t number;
	const char *text;
	bool is_text;
};

#define N(value) { .number = (value) }
#define T(value) { .text = (value), .is_text = true }
#define VALUES(...) ((const struct value[]){ __VA_ARGS__ })
#define RUN(writer, name, ...) \
	run(writer, SQL_##name, VALUES(__VA_ARGS__), ARRAY_SIZE(VALUES(__VA_ARGS__)))
/* clang-format on */

struct writer {
	struct recording *recording;
	sqlite3_stmt *statements[NR_STATEMENTS];
	struct batch batches[NR_STATEMENTS];
	struct tallies *tallies;
	int64_t tick;
	char *error; /* the first one; nothing is written after it */
};

static void note_error(struct writer *writer)
{
	if (!writer->error)
		writer->error = xstrdup(recording_write_error(writer->recording));
}

static void execute(struct writer *writer, const char *sql)
{
	if (!writer->error && sqlite3_exec(writer->recording->db, sql, NULL, NULL, NULL))
		note_error(writer);
}

static void bind(sqlite3_stmt *statement, int at, const struct value *value)
{
	if (!value->is_text)
		sqlite3_bind_int64(statement, at, value->number);
	else if (!value->text)
		sqlite3_bind_null(statement, at);
	else
		sqlite3_bind_text(statement, at, text_from_bytes(value->text, strlen(value->text)),
				  -1, free);
}

/* Nothing else adds to such a table, so its rows are numbered as they come. */
static row_id add_to_batch(struct writer *writer, struct batch *batch, const struct value *values,
			   int count)
{
	int64_t row[MAX_BATCHED_COLUMNS];

	for (int i = 0; i < count; i++)
		row[i] = values[i].number;
	if (batch_add(batch, row))
		note_error(writer);
	return batch->rows;
}

/* Gives the id of the row that the statement returned or inserted. */
static row_id run(struct writer *writer, enum statement which, const struct value *values,
		  int count)
{
	sqlite3_stmt *statement = writer->statements[which];
	row_id id;

	if (writer->error)
		return 0;
	if (writer->batches[which].many)
		return add_to_batch(writer, &writer->batches[which], values, count);
	for (int i = 0; i < count; i++)
		bind(statement, i + 1, &values[i]);
	if (sqlite3_step(statement) == SQLITE_ROW)
		id = sqlite3_column_int64(statement, 0);
	else
		id = sqlite3_last_insert_rowid(writer->recording->db);
	if (sqlite3_reset(statement))
		note_error(writer);
	return id;
}

static int report(const struct writer *writer)
{
	if (!writer->error)
		return 0;
	fail("cannot write %s: %s", writer->recording->name, writer->error);
	return remedy(WRITE_REMEDY);
}

static void write_words(struct writer *writer, const char *name, const struct words *list)
{
	for (int i = 0; i < list->count; i++)
		RUN(writer, word, T(name), N(i), T(list->words[i]));
}

struct writer *writer_open(struct recording *recording)
{
	struct writer *writer = xcalloc(1, sizeof(*writer));

	writer->recording = recording;
	writer->tick = 1;
	for (int i = 0; i < NR_STATEMENTS; i++) {
		writer->statements[i] =
			sql_prepare(recording->db, asset_writer_sql, statement_names[i]);
		if (!writer->statements[i])
			note_error(writer);
	}
	for (size_t i = 0; !writer->error && i < ARRAY_SIZE(batched); i++) {
		if (batch_open(&writer->batches[batched[i]], writer->statements[batched[i]]))
			note_error(writer);
	}
	if (tallies_open(&writer->tallies, recording->db))
		note_error(writer);
	execute(writer, "BEGIN");
	write_words(writer, "state", &state_words);
	write_words(writer, "kind", &kind_words);
	write_words(writer, "op", &op_words);
	write_words(writer, "how", &how_words);
	write_words(writer, "role", &role_words);
	write_words(writer, "side", &side_words);
	execute(writer, "SAVEPOINT interval");
	return writer;
}

int writer_close(struct writer *writer)
{
	int err;

	execute(writer, "ROLLBACK TO interval; COMMIT");
	err = report(writer);
	for (int i = 0; i < NR_STATEMENTS; i++) {
		batch_close(&writer->batches[i]);
		sqlite3_finalize(writer->statements[i]);
	}
	tallies_close(writer->tallies);
	free(writer->error);
	free(writer);
	return err;
}

int writer_commit(struct writer *writer, int64_t start_ns, int64_t end_ns, int64_t end_wall_ns)
{
	for (size_t i = 0; !writer->error && i < ARRAY_SIZE(batched); i++) {
		if (batch_flush(&writer->batches[batched[i]]))
			note_error(writer);
	}
	if (!writer->error && tallies_flush(writer->tallies))
		note_error(writer);
	RUN(writer, tick, N(writer->tick), N(start_ns), N(end_ns), N(end_wall_ns));
	writer->tick++;
	execute(writer, "RELEASE interval; COMMIT; BEGIN; SAVEPOINT interval");
	return report(writer);
}

void writer_fact(struct writer *writer, const char *key, const char *value)
{
	RUN(writer, fact, T(key), T(value));
}

row_id writer_thread(struct writer *writer, row_id id, const struct thread_row *thread)
{
	return RUN(writer, thread, N(id), N(thread->pid), N(thread->tid), T(thread->comm),
		   N(thread->started_ns), N(thread->role), N(thread->kernel));
}

void writer_process(struct writer *writer, row_id leader, const struct process_row *process)
{
	RUN(writer, process, N(leader), N(process->started_wall_ns), N(process->uid),
	    T(process->user), N(process->parent_pid), T(process->parent_comm), T(process->cgroup),
	    T(process->unit), T(process->container), N(process->inner_pid), N(process->network));
}

void writer_disk_base(struct writer *writer, row_id disk, row_id base)
{
	RUN(writer, disk_base, N(disk), N(base));
}

row_id writer_resource(struct writer *writer, const struct resource_row *resource)
{
	return RUN(writer, resource, T(resource->type), T(resource->name), N(resource->pid),
		   T(resource->service), N(resource->side), N(resource->disk), N(resource->mount),
		   T(resource->client), T(resource->stack));
}

void writer_resource_detail(struct writer *writer, row_id resource, const char *detail)
{
	RUN(writer, detail, N(resource), T(detail));
}

void writer_states(struct writer *writer, row_id thread, const struct state_row *states)
{
	const int64_t *ns = states->ns;

	RUN(writer, states, N(writer->tick), N(thread), N(ns[SNAG_STATE_RUN]),
	    N(ns[SNAG_STATE_RUNQUEUE]), N(ns[SNAG_STATE_SLEEP]),
	    N(ns[SNAG_STATE_BLOCK] + ns[SNAG_STATE_IOWAIT]), N(ns[SNAG_STATE_IOWAIT]),
	    N(states->system_ns), N(states->burst_ns));
}

#define WAIT_VALUES(wait) \
	N((wait)->kind), N((wait)->op), N((wait)->resource), N((wait)->waker), N((wait)->how)
#define TIME_VALUES(gain)                                                              \
	N((gain)->amount), N((gain)->count), N((gain)->tails[0]), N((gain)->tails[1]), \
		N((gain)->tails[2]), N((gain)->tails[3])

row_id writer_series(struct writer *writer, int table, row_id thread, const struct wait_row *on)
{
	return RUN(writer, series, N(table), N(thread), N(on->state), WAIT_VALUES(on));
}

void writer_amend_series(struct writer *writer, row_id series, const struct wait_row *on)
{
	RUN(writer, amend_series, N(series), WAIT_VALUES(on));
}

void writer_sample(struct writer *writer, enum sample_term term, row_id series,
		   const struct gain *gain)
{
	if (!writer->error && tallies_add(writer->tallies, term, series, gain))
		note_error(writer);
}

row_id writer_begin_spell(struct writer *writer, row_id thread, const struct wait_row *wait)
{
	return RUN(writer, spell, N(writer->tick), N(thread), N(wait->state), WAIT_VALUES(wait));
}

void writer_amend_spell(struct writer *writer, row_id spell, const struct wait_row *wait)
{
	RUN(writer, amend_spell, N(spell), WAIT_VALUES(wait));
}

void writer_end_spell(struct writer *writer, row_id spell)
{
	RUN(writer, end_spell, N(spell), N(writer->tick - 1));
}

void writer_holder(struct writer *writer, row_id thread, const struct wait_row *on)
{
	RUN(writer, holder, N(thread), N(on->resource), N(on->op), N(on->waker));
}

void writer_kept_waiting(struct writer *writer, row_id thread, row_id resource)
{
	RUN(writer, kept_waiting, N(thread), N(resource));
}

void writer_io(struct writer *writer, const struct wait_row *on, const struct io_row *io)
{
	RUN(writer, io, N(writer->tick), N(on->waker), N(on->resource), N(on->op),
	    N(io->sectors.amount), N(io->sectors.count), TIME_VALUES(&io->latency));
}

void writer_dirty(struct writer *writer, row_id thread, row_id disk, int64_t bytes)
{
	RUN(writer, dirty, N(writer->tick), N(thread), N(disk), N(bytes));
}

void writer_busy(struct writer *writer, row_id cpu, int64_t busy_ns)
{
	RUN(writer, busy, N(writer->tick), N(cpu), N(busy_ns));
}

void writer_pressure(struct writer *writer, row_id resource, int64_t events)
{
	RUN(writer, pressure, N(writer->tick), N(resource), N(events));
}

row_id writer_begin_member(struct writer *writer, row_id epoll, row_id resource)
{
	return RUN(writer, member, N(epoll), N(resource), N(writer->tick));
}

void writer_end_member(struct writer *writer, row_id member)
{
	RUN(writer, end_member, N(member), N(writer->tick));
}

void writer_cgroup_member(struct writer *writer, row_id cgroup, int pid)
{
	RUN(writer, cgroup_member, N(cgroup), N(pid));
}

void writer_throttle(struct writer *writer, row_id cgroup, int64_t throttled_ns, int64_t periods)
{
	RUN(writer, throttle, N(writer->tick), N(cgroup), N(throttled_ns), N(periods));
}

void writer_loss(struct writer *writer, const char *reason, int64_t count)
{
	RUN(writer, loss, N(writer->tick), T(reason), N(count));
}

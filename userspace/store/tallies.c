// SPDX-License-Identifier: GPL-2.0-or-later
#include "tallies.h"

#include <string.h>

#include "base/assets.h"
#include "base/memory.h"
#include "batch.h"

/* Tails that were stored lately are not stored again. */
#define RECENT_TAILS 1024

struct packed {
	int64_t series, amount, count, tails;
};

/* As the table has it. */
struct pack {
	int64_t tick;
	struct packed samples[SAMPLES_PER_PACK];
};

struct open_pack {
	struct pack pack;
	int filled;
};

struct recent_tails {
	int64_t counts[SNAG_TAILS];
	row_id id;
};

struct tallies {
	sqlite3_stmt *add_pack, *add_tails, *drop_drafts;
	struct batch packs, tails;
	int64_t tick;
	struct open_pack present, late;
	struct packed *drafts; /* an array */
	int64_t draft_rows; /* at the end of the table, from the last interval */
	struct recent_tails recent[RECENT_TAILS];
};

int tallies_open(struct tallies **opened, sqlite3 *db)
{
	struct tallies *tallies = *opened = xcalloc(1, sizeof(*tallies));

	tallies->tick = 1;
	if (!(tallies->add_pack = sql_prepare(db, asset_writer_sql, "pack")) ||
	    !(tallies->add_tails = sql_prepare(db, asset_writer_sql, "tails")) ||
	    !(tallies->drop_drafts = sql_prepare(db, asset_writer_sql, "drop_drafts")))
		return SQLITE_ERROR;
	return batch_open(&tallies->packs, tallies->add_pack) ?:
		       batch_open(&tallies->tails, tallies->add_tails);
}

void tallies_close(struct tallies *tallies)
{
	batch_close(&tallies->packs);
	batch_close(&tallies->tails);
	sqlite3_finalize(tallies->add_pack);
	sqlite3_finalize(tallies->add_tails);
	sqlite3_finalize(tallies->drop_drafts);
	arrfree(tallies->drafts);
	free(tallies);
}

static int drop_drafts(struct tallies *tallies)
{
	if (!tallies->draft_rows)
		return SQLITE_OK;
	sqlite3_bind_int64(tallies->drop_drafts, 1, tallies->draft_rows);
	tallies->draft_rows = 0;
	sqlite3_step(tallies->drop_drafts);
	return sqlite3_reset(tallies->drop_drafts);
}

static int seal(struct tallies *tallies, struct open_pack *open)
{
	int64_t row[sizeof(open->pack) / sizeof(int64_t)];

	if (!open->filled)
		return SQLITE_OK;
	open->pack.tick = tallies->tick - (open == &tallies->late);
	memcpy(row, &open->pack, sizeof(row));
	*open = (struct open_pack){ 0 };
	return drop_drafts(tallies) ?: batch_add(&tallies->packs, row);
}

static int put(struct tallies *tallies, struct open_pack *open, const struct packed *sample)
{
	open->pack.samples[open->filled++] = *sample;
	return open->filled < SAMPLES_PER_PACK ? SQLITE_OK : seal(tallies, open);
}

static int find_tails(struct tallies *tallies, const int64_t counts[SNAG_TAILS], row_id *id)
{
	struct recent_tails *recent;
	int result = SQLITE_OK;
	uint32_t hash = 0;

	for (int i = 0; i < SNAG_TAILS; i++)
		hash = (hash + (uint32_t)counts[i]) * 0x9e3779b1;
	recent = &tallies->recent[hash / (UINT32_MAX / RECENT_TAILS + 1)];
	if (memcmp(recent->counts, counts, sizeof(recent->counts)) != 0) {
		memcpy(recent->counts, counts, sizeof(recent->counts));
		result = batch_add(&tallies->tails, counts);
		recent->id = tallies->tails.rows;
	}
	*id = recent->id;
	return result;
}

int tallies_add(struct tallies *tallies, enum sample_term term, row_id series,
		const struct gain *gain)
{
	struct packed sample = { series, gain->amount, gain->count, 0 };
	int result = gain->tails[0] ? find_tails(tallies, gain->tails, &sample.tails) : SQLITE_OK;

	if (result || term == SAMPLE_DRAFT) {
		arrput(tallies->drafts, sample);
		return result;
	}
	return put(tallies, term == SAMPLE_LATE ? &tallies->late : &tallies->present, &sample);
}

static int write_drafts(struct tallies *tallies)
{
	int64_t before = tallies->packs.rows;
	int result = drop_drafts(tallies);

	arr_each(draft, tallies->drafts)
		result = result ?: put(tallies, &tallies->present, draft);
	result = result ?: seal(tallies, &tallies->present);
	tallies->draft_rows = tallies->packs.rows - before;
	arrsetlen(tallies->drafts, 0);
	return result;
}

int tallies_flush(struct tallies *tallies)
{
	int result = seal(tallies, &tallies->late);

	result = result ?: seal(tallies, &tallies->present);
	result = result ?: write_drafts(tallies);
	result = result ?: batch_flush(&tallies->packs);
	tallies->tick++;
	return result ?: batch_flush(&tallies->tails);
}

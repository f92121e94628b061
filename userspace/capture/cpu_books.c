// SPDX-License-Identifier: GPL-2.0-or-later
#include "cpu_books.h"

#include "base/memory.h"
#include "store/words.h"

struct cpu_book {
	uint32_t key;
	struct seen_cell *queued, *done;
	uint64_t losses[SNAG_NR_LOSSES];
};

struct io_entry {
	struct wait_row key;
	struct io_row row;
};

bool cpu_books_gain(struct cpu_books *books, const struct snag_tally_record *record,
		    struct gain *gain)
{
	struct cpu_book *cpu = hm_entry(books->cpus, record->header.owner);

	return cells_gain(record->table == SNAG_TABLE_IO_DONE ? &cpu->done : &cpu->queued, record,
			  gain);
}

void cpu_books_add_io(struct cpu_books *books, enum snag_table table, const struct wait_row *on,
		      const struct gain *gain)
{
	struct io_row *row = &hm_entry(books->io, *on)->row;

	gain_add(table == SNAG_TABLE_IO_DONE ? &row->latency : &row->sectors, gain);
}

void cpu_books_add_losses(struct cpu_books *books, const struct snag_losses_record *record)
{
	struct cpu_book *cpu = hm_entry(books->cpus, record->header.owner);

	for (int i = 0; i < SNAG_NR_LOSSES; i++) {
		if (record->count[i] <= cpu->losses[i])
			continue;
		books->losses[i] += (int64_t)(record->count[i] - cpu->losses[i]);
		cpu->losses[i] = record->count[i];
	}
}

void cpu_books_close(struct cpu_books *books, struct writer *writer)
{
	if (writer) {
		hm_each(entry, books->io)
			writer_io(writer, &entry->key, &entry->row);
		for (int i = 0; i < SNAG_NR_LOSSES; i++) {
			if (books->losses[i])
				writer_loss(writer, loss_words.words[i], books->losses[i]);
			books->losses[i] = 0;
		}
	}
	hmfree(books->io);
}

void cpu_books_clear(struct cpu_books *books)
{
	hm_each(cpu, books->cpus) {
		arrfree(cpu->queued);
		arrfree(cpu->done);
	}
	hmfree(books->cpus);
	hmfree(books->io);
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols.h"

#include <string.h>

#include "base/clock.h"
#include "base/elf_symbols.h"
#include "base/errand.h"
#include "base/memory.h"
#include "mappings.h"

#define MAX_WANTED 4096
/* Reading the map holds off the process's own mmap() calls, so it is not done often. */
#define SEARCH_GAP_NS (500 * NS_PER_MS)
#define SEARCH_DEADLINE_NS (10 * NS_PER_S)
#define FINISH_DEADLINE_NS NS_PER_S

struct wanted_symbol {
	int pid;
	uint64_t address;
	row_id resource;
	const struct mapping *image; /* the first mapping of the file that has it */
	char *name;
};

struct symbol_search {
	int pid;
	struct wanted_symbol *wanted;
};

/* Zeroed data spills over into an anonymous mapping that follows the file's. */
static const struct mapping *image_of(const struct mappings *mappings, uint64_t address)
{
	const struct mapping *at = mapping_at(mappings, address);
	unsigned long long inode;

	if (at && !at->inode && at > mappings->list && at[-1].end == at->start)
		at--;
	if (!at || !at->inode || at->access[3] != 'p')
		return NULL;
	inode = at->inode;
	while (at > mappings->list && (at->inode != inode || at->offset))
		at--;
	/* The segments of a small file all begin in its first page. */
	while (at > mappings->list && at[-1].inode == inode && !at[-1].offset)
		at--;
	return at->inode == inode && !at->offset ? at : NULL;
}

static uint64_t load_bias(Elf *elf, const struct mapping *image)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD)
			return image->start - (segment.p_vaddr - segment.p_offset);
	}
	return 0;
}

static void match_symbol(struct symbol_search *search, const struct mapping *image, uint64_t start,
			 uint64_t size, const char *name)
{
	arr_each(wanted, search->wanted) {
		unsigned long long offset = wanted->address - start;

		if (wanted->image == image && !wanted->name && offset < size)
			wanted->name = offset ? format("%s+0x%llx", name, offset) : xstrdup(name);
	}
}

static void search_image(struct symbol_search *search, const struct mapping *image)
{
	AUTO_CLOSE int fd = open_image(search->pid, image);
	Elf *elf = fd < 0 ? NULL : elf_begin(fd, ELF_C_READ, NULL);
	uint64_t bias = load_bias(elf, image);

	for (struct symbol_walk walk = { .elf = elf }; symbol_walk_next(&walk);) {
		if (GELF_ST_TYPE(walk.symbol.st_info) == STT_OBJECT)
			match_symbol(search, image, walk.symbol.st_value + bias,
				     walk.symbol.st_size, walk.name);
	}
	elf_end(elf);
}

static void run_search(void *data)
{
	struct symbol_search *search = data;
	struct mappings mappings = read_mappings(search->pid);
	AUTO_FREE bool *needed = xcalloc(arrlenu(mappings.list) + 1, sizeof(*needed));

	arr_each(wanted, search->wanted) {
		wanted->image = image_of(&mappings, wanted->address);
		if (wanted->image)
			needed[wanted->image - mappings.list] = true;
	}
	arr_each(mapping, mappings.list) {
		if (needed[mapping - mappings.list])
			search_image(search, mapping);
	}
	mappings_clear(&mappings);
}

static void free_search(void *data)
{
	struct symbol_search *search = data;

	arr_each(wanted, search->wanted)
		free(wanted->name);
	arrfree(search->wanted);
	free(search);
}

void symbols_want(struct symbols *symbols, int pid, uint64_t address, row_id resource)
{
	struct wanted_symbol wanted = { .pid = pid, .address = address, .resource = resource };

	if (arrlen(symbols->wanted) < MAX_WANTED)
		arrput(symbols->wanted, wanted);
}

static void start_search(struct symbols *symbols)
{
	static const struct errand_ops ops = { run_search, free_search };
	struct symbol_search *search = xcalloc(1, sizeof(*search));

	search->pid = symbols->wanted->pid;
	for (ptrdiff_t i = arrlen(symbols->wanted); i--;) {
		if (symbols->wanted[i].pid == search->pid) {
			arrput(search->wanted, symbols->wanted[i]);
			arrdelswap(symbols->wanted, i);
		}
	}
	elf_version(EV_CURRENT);
	symbols->search = search;
	symbols->errand = errand_start(&ops, search, search->pid);
	symbols->began_ns = monotonic_ns();
}

/* False while a search is under way. */
static bool collect(struct symbols *symbols, struct writer *writer, int64_t patience_ns)
{
	if (!symbols->errand)
		return true;
	if (!errand_finish(symbols->errand, patience_ns))
		return false;
	symbols->errand = NULL;
	arr_each(wanted, symbols->search->wanted) {
		if (wanted->name)
			writer_resource_detail(writer, wanted->resource, wanted->name);
	}
	free_search(symbols->search);
	return true;
}

void symbols_attend(struct symbols *symbols, struct writer *writer)
{
	int64_t age_ns = monotonic_ns() - symbols->began_ns;

	if (collect(symbols, writer, 0)) {
		if (arrlen(symbols->wanted) && age_ns >= SEARCH_GAP_NS)
			start_search(symbols);
	} else if (age_ns > SEARCH_DEADLINE_NS) {
		errand_abandon(symbols->errand);
		symbols->errand = NULL;
	}
}

void symbols_finish(struct symbols *symbols, struct writer *writer)
{
	int64_t until_ns = monotonic_ns() + FINISH_DEADLINE_NS;

	while (collect(symbols, writer, until_ns - monotonic_ns()) && arrlen(symbols->wanted) &&
	       monotonic_ns() < until_ns)
		start_search(symbols);
}

void symbols_clear(struct symbols *symbols)
{
	errand_abandon(symbols->errand);
	arrfree(symbols->wanted);
}

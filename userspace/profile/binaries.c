// SPDX-License-Identifier: GPL-2.0-or-later
#include "binaries.h"

#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#include "base/memory.h"
#include "debug_symbols.h"

#define MAX_BINARIES 1024
#define MAX_PLACES 500000

struct known_place {
	uint64_t key; /* its offset in the file */
	struct code_place place;
};

struct binary_key {
	unsigned long long inode;
	size_t path_hash;
};

struct binary {
	struct binary_key key;
	struct symbol_table table;
	GElf_Phdr *segments; /* an array */
	Elf *elf; /* holds the rules */
	Dwarf_CFI *rules;
	struct known_place *places; /* a hash map */
};

static int open_binary(int pid, const struct mapping *mapping)
{
	int fd = open_image(pid, mapping);
	struct stat facts;

	if (fd >= 0 || stat(mapping->path, &facts) || facts.st_ino != mapping->inode)
		return fd;
	return open_regular(mapping->path);
}

/* Read and not mapped, since a file that is cut short would raise SIGBUS. The vDSO is snag's too. */
static Elf *begin_elf(int fd, const struct mapping *mapping)
{
	elf_version(EV_CURRENT);
	if (!strcmp(mapping->path, "[vdso]") && mapping->start > UINT32_MAX)
		return elf_memory((char *)getauxval(AT_SYSINFO_EHDR), /* NOLINT(*-int-to-ptr) */
				  mapping->end - mapping->start);
	return fd < 0 ? NULL : elf_begin(fd, ELF_C_READ, NULL);
}

/* Where the sections lack them, libdw would read the whole file, and leak the sections' names. */
static Dwarf_CFI *read_rules(Elf *elf)
{
	return !elf_nextscn(elf, NULL) || section_named(elf, ".eh_frame") ? dwarf_getcfi_elf(elf) :
									    NULL;
}

static void read_binary(struct binary *binary, int pid, const struct mapping *mapping)
{
	AUTO_CLOSE int fd = mapping->inode ? open_binary(pid, mapping) : -1;
	Elf *elf = begin_elf(fd, mapping);
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X))
			arrput(binary->segments, segment);
	}
	if (binary->segments) {
		symbols_from_elf(&binary->table, elf);
		add_debug_symbols(&binary->table, elf, pid, mapping->path);
	}
	if (binary->segments && gelf_getclass(elf) == ELFCLASS64) {
		binary->elf = begin_elf(fd, mapping);
		binary->rules = read_rules(binary->elf);
		elf_cntl(binary->elf, ELF_C_FDDONE);
	}
	elf_end(elf);
}

static struct code_place look_up(const struct binary *binary, const char *path, uint64_t offset)
{
	AUTO_FREE char *file = format(*path == '[' ? "%s" : "[%s]", basename(path));

	arr_each(segment, binary->segments) {
		uint64_t address = offset - segment->p_offset + segment->p_vaddr;

		if (offset - segment->p_offset < segment->p_filesz)
			return (struct code_place){ frame_name(symbol_at(&binary->table, address) ?:
								       file),
						    frame_rule_at(binary->rules, address) };
	}
	return (struct code_place){ .name = frame_name(file) };
}

struct code_place binary_place(struct binaries *all, int pid, const struct mapping *mapping,
			       uint64_t address)
{
	struct binary_key key = { mapping->inode, stbds_hash_string((char *)mapping->path, 0) };
	struct binary *binary = hmgetp_null(all->files, key);
	struct known_place *known;

	if (!binary) {
		binary = hm_entry(all->files, key);
		read_binary(binary, pid, mapping);
	}
	known = hm_entry(binary->places, address - mapping->start + mapping->offset);
	if (!known->place.name) {
		known->place = look_up(binary, mapping->path, known->key);
		all->places++;
	}
	return known->place;
}

void binaries_trim(struct binaries *all)
{
	if (hmlen(all->files) > MAX_BINARIES || all->places > MAX_PLACES)
		binaries_clear(all);
}

void binaries_clear(struct binaries *all)
{
	hm_each(binary, all->files) {
		hm_each(known, binary->places)
			free((char *)known->place.name);
		hmfree(binary->places);
		symbol_table_clear(&binary->table);
		arrfree(binary->segments);
		dwarf_cfi_end(binary->rules);
		elf_end(binary->elf);
	}
	hmfree(all->files);
	all->places = 0;
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "binaries.h"

#include <elfutils/libdwelf.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>

#include "base/memory.h"
#include "symbol_table.h"

#define DEBUG_ROOT "/usr/lib/debug"
#define MAX_BINARIES 1024

struct binary_key {
	unsigned long long inode;
	size_t path_hash;
};

struct binary {
	struct binary_key key;
	struct symbol_table table;
	GElf_Phdr *segments; /* an array */
};

/* Empty if it has none. */
static char *build_id_of(Elf *elf)
{
	const unsigned char *bytes;
	ssize_t size = dwelf_elf_gnu_build_id(elf, (const void **)&bytes);
	char *text = xstrdup("");

	for (ssize_t i = 0; i < size; i++)
		append(&text, "%02x", bytes[i]);
	return text;
}

/* In the process's own root, and then in the host's. False unless it is of the same build. */
static bool add_debug_file(struct binary *binary, int pid, const char *path, const char *build_id)
{
	AUTO_FREE char *inside = format("/proc/%d/root%s", pid, path), *its_id = NULL;
	AUTO_CLOSE int fd = open_regular(inside);
	Elf *elf;

	fd = fd < 0 ? open_regular(path) : fd;
	elf = fd < 0 ? NULL : elf_begin(fd, ELF_C_READ, NULL);
	its_id = elf ? build_id_of(elf) : NULL;
	if (its_id && !strcmp(its_id, build_id))
		symbols_from_elf(&binary->table, elf);
	elf_end(elf);
	return its_id && !strcmp(its_id, build_id);
}

/* Where gdb looks. */
static void add_debug_symbols(struct binary *binary, Elf *elf, int pid, const char *path)
{
	AUTO_FREE char *build_id = build_id_of(elf), *copy = xstrdup(path);
	AUTO_TEXTS char **places = NULL;
	const char *directory = dirname(copy), *link;
	GElf_Word checksum;

	if (strlen(build_id) > 2)
		arrput(places,
		       format(DEBUG_ROOT "/.build-id/%.2s/%s.debug", build_id, build_id + 2));
	link = dwelf_elf_gnu_debuglink(elf, &checksum);
	if (link && !strchr(link, '/')) {
		arrput(places, format("%s/%s", directory, link));
		arrput(places, format("%s/.debug/%s", directory, link));
		arrput(places, format(DEBUG_ROOT "%s/%s", directory, link));
	}
	for (ptrdiff_t i = 0;
	     i < arrlen(places) && !add_debug_file(binary, pid, places[i], build_id);)
		i++;
}

static int open_binary(int pid, const struct mapping *mapping)
{
	int fd = open_image(pid, mapping);
	struct stat facts;

	if (fd >= 0 || stat(mapping->path, &facts) || facts.st_ino != mapping->inode)
		return fd;
	return open_regular(mapping->path);
}

static void read_binary(struct binary *binary, int pid, const struct mapping *mapping)
{
	AUTO_CLOSE int fd = open_binary(pid, mapping);
	Elf *elf = fd < 0 ? NULL : (elf_version(EV_CURRENT), elf_begin(fd, ELF_C_READ, NULL));
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X))
			arrput(binary->segments, segment);
	}
	if (binary->segments) {
		symbols_from_elf(&binary->table, elf);
		add_debug_symbols(binary, elf, pid, mapping->path);
	}
	elf_end(elf);
}

const char *binary_symbol(struct binaries *all, int pid, const struct mapping *mapping,
			  uint64_t address)
{
	struct binary_key key = { mapping->inode, stbds_hash_string((char *)mapping->path, 0) };
	uint64_t offset = address - mapping->start + mapping->offset;
	struct binary *binary = hmgetp_null(all->files, key);

	if (!binary) {
		if (hmlen(all->files) >= MAX_BINARIES)
			binaries_clear(all);
		binary = hm_entry(all->files, key);
		read_binary(binary, pid, mapping);
	}
	arr_each(segment, binary->segments) {
		if (offset - segment->p_offset < segment->p_filesz)
			return symbol_at(&binary->table,
					 offset - segment->p_offset + segment->p_vaddr);
	}
	return NULL;
}

void binaries_clear(struct binaries *all)
{
	hm_each(binary, all->files) {
		symbol_table_clear(&binary->table);
		arrfree(binary->segments);
	}
	hmfree(all->files);
}

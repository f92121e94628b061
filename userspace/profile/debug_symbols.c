// SPDX-License-Identifier: GPL-2.0-or-later
#include "debug_symbols.h"

#include <elfutils/libdwelf.h>
#include <libgen.h>
#include <lzma.h>
#include <string.h>

#include "base/memory.h"
#include "base/task_stat.h"
#include "capture/mappings.h"

#define DEBUG_ROOT "/usr/lib/debug"
#define MAX_UNPACKED_BYTES (64 << 20)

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
static bool add_debug_file(struct symbol_table *table, int pid, const char *path,
			   const char *build_id)
{
	AUTO_FREE char *inside = format("/proc/%d/root%s", living_thread(pid), path),
		       *its_id = NULL;
	AUTO_CLOSE int fd = open_regular(inside);
	bool fits;
	Elf *elf;

	fd = fd < 0 ? open_regular(path) : fd;
	elf = fd < 0 ? NULL : elf_begin(fd, ELF_C_READ, NULL);
	its_id = elf ? build_id_of(elf) : NULL;
	fits = its_id && !strcmp(its_id, build_id);
	if (fits)
		symbols_from_elf(table, elf);
	elf_end(elf);
	return fits;
}

/* Where gdb looks. */
static char **debug_paths(Elf *elf, const char *path, const char *build_id)
{
	AUTO_FREE char *copy = xstrdup(path);
	const char *directory = dirname(copy), *link;
	char **paths = NULL;
	GElf_Word checksum;

	if (strlen(build_id) > 2)
		arrput(paths,
		       format(DEBUG_ROOT "/.build-id/%.2s/%s.debug", build_id, build_id + 2));
	link = dwelf_elf_gnu_debuglink(elf, &checksum);
	if (link && !strchr(link, '/')) {
		arrput(paths, format("%s/%s", directory, link));
		arrput(paths, format("%s/.debug/%s", directory, link));
		arrput(paths, format(DEBUG_ROOT "%s/%s", directory, link));
	}
	return paths;
}

Elf_Data *section_named(Elf *elf, const char *wanted)
{
	size_t names = 0;

	elf_getshdrstrndx(elf, &names);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;

		if (gelf_getshdr(section, &header) &&
		    !strcmp(elf_strptr(elf, names, header.sh_name) ?: "", wanted))
			return elf_getdata(section, NULL);
	}
	return NULL;
}

/* Red Hat's stripped files keep their symbols in an ELF file that is packed into a section. */
static void add_packed_symbols(struct symbol_table *table, Elf *elf)
{
	Elf_Data *packed = section_named(elf, ".gnu_debugdata");
	AUTO_FREE char *image = packed && packed->d_buf ? xrealloc(NULL, MAX_UNPACKED_BYTES) : NULL;
	uint64_t memory_limit = 2ULL * MAX_UNPACKED_BYTES;
	size_t taken = 0, size = 0;

	if (!image ||
	    lzma_stream_buffer_decode(&memory_limit, 0, NULL, packed->d_buf, &taken, packed->d_size,
				      (uint8_t *)image, &size, MAX_UNPACKED_BYTES) != LZMA_OK)
		return;
	elf = elf_memory(image, size);
	symbols_from_elf(table, elf);
	elf_end(elf);
}

void add_debug_symbols(struct symbol_table *table, Elf *elf, int pid, const char *path)
{
	AUTO_FREE char *build_id = build_id_of(elf);
	AUTO_TEXTS char **paths = debug_paths(elf, path, build_id);

	arr_each(each, paths) {
		if (add_debug_file(table, pid, *each, build_id))
			return;
	}
	add_packed_symbols(table, elf);
}

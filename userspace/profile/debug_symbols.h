/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The symbols that were stripped from a file, from wherever distributions put them. */
#ifndef SNAG_PROFILE_DEBUG_SYMBOLS_H
#define SNAG_PROFILE_DEBUG_SYMBOLS_H

#include "symbol_table.h"

/* NULL if it has none. */
Elf_Data *section_named(Elf *elf, const char *wanted);
/* `path` is the file's, as that process sees it. An errand's job. */
void add_debug_symbols(struct symbol_table *table, Elf *elf, int pid, const char *path);

#endif

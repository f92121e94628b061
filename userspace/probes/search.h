/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Looking through the files that a process has mapped, or will, in the background. */
#ifndef SNAG_PROBES_SEARCH_H
#define SNAG_PROBES_SEARCH_H

#include "base/errand.h"
#include "capture/mappings.h"
#include "image.h"

/* One version of a file: it may be rewritten in place, and an inode's number is used again. */
struct file_id {
	uint64_t device, inode;
	int64_t size_bytes, changed_ns;
};

struct found_file {
	struct file_id id;
	struct mapping mapping; /* of its code; all 0 but for the path if it is not mapped yet */
	bool is_read; /* or else it was known */
	struct image image;
};

struct search {
	int pid;
	char **paths; /* an array, in place of the process's map */
	struct function_list functions;
	struct file_id *known; /* an array */
	struct mappings mappings;
	struct found_file *files; /* an array */
};

/* It has its own copy of everything, since it may be left behind. */
struct search *search_new(int pid, const struct probe_options *options, char *const *paths);
extern const struct errand_ops search_errand;
/* All 0 if the descriptor is bad. */
struct file_id file_id_of(int fd);
bool is_same_version(struct file_id one, struct file_id other);
int open_found(const struct search *search, const struct found_file *file);

#endif

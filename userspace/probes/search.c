// SPDX-License-Identifier: GPL-2.0-or-later
#include "search.h"

#include <string.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/memory.h"

struct search *search_new(int pid, const struct probe_options *options, char *const *paths)
{
	struct search *search = xcalloc(1, sizeof(*search));

	search->pid = pid;
	function_list_make(&search->functions, options);
	arr_each(path, paths)
		arrput(search->paths, xstrdup(*path));
	return search;
}

struct file_id file_id_of(int fd)
{
	struct stat facts;

	if (fstat(fd, &facts))
		return (struct file_id){ 0 };
	return (struct file_id){ facts.st_dev, facts.st_ino, facts.st_size,
				 facts.st_ctim.tv_sec * NS_PER_S + facts.st_ctim.tv_nsec };
}

bool is_same_version(struct file_id one, struct file_id other)
{
	return !memcmp(&one, &other, sizeof(one));
}

int open_found(const struct search *search, const struct found_file *file)
{
	return search->paths ? open_regular(file->mapping.path) :
			       open_image(search->pid, &file->mapping);
}

static bool is_known(const struct search *search, const struct file_id *id)
{
	arr_each(known, search->known) {
		if (is_same_version(*known, *id))
			return true;
	}
	return false;
}

static void look_at(struct search *search, const struct mapping *mapping)
{
	struct found_file file = { .mapping = *mapping };
	AUTO_CLOSE int fd = open_found(search, &file);

	file.id = file_id_of(fd);
	if (!file.id.size_bytes)
		return;
	file.is_read = !is_known(search, &file.id);
	if (file.is_read) {
		image_read(&file.image, fd, mapping->path, search->functions.rows);
		arrput(search->known, file.id);
	}
	arrput(search->files, file);
}

static void run(void *data)
{
	struct search *search = data;

	arr_each(path, search->paths)
		look_at(search, &(struct mapping){ .path = *path });
	if (search->paths)
		return;
	search->mappings = read_mappings(search->pid);
	arr_each(mapping, search->mappings.list) {
		if (mapping->inode && mapping->access[2] == 'x')
			look_at(search, mapping);
	}
}

static void discard(void *data)
{
	struct search *search = data;

	arr_each(file, search->files)
		image_clear(&file->image);
	arrfree(search->files);
	arrfree(search->known);
	free_texts(search->paths);
	mappings_clear(&search->mappings);
	function_list_free(&search->functions);
	free(search);
}

const struct errand_ops search_errand = { run, discard };

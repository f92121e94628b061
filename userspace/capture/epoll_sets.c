// SPDX-License-Identifier: GPL-2.0-or-later
#include "epoll_sets.h"

#include <string.h>

#include "base/files.h"
#include "base/text.h"

/* The rest of a huge set's new members wait for the next reading. */
#define MAX_NEW_MEMBERS 4096

struct member {
	int key; /* the descriptor */
	size_t identity, listed;
	row_id row;
	bool present;
};

struct epoll_set {
	row_id key;
	int tid;
	int fd;
	bool touched;
	struct member *members;
};

void epoll_sets_touch(struct epoll_sets *all, row_id epoll, int tid, int fd)
{
	struct epoll_set *set = hm_entry(all->sets, epoll);

	set->tid = tid;
	set->fd = fd;
	set->touched = true;
}

void epoll_sets_clear(struct epoll_sets *all)
{
	hm_each(set, all->sets)
		hmfree(set->members);
	hmfree(all->sets);
}

void epoll_sets_move(struct epoll_sets *all, struct writer *writer)
{
	epoll_sets_clear(all);
	all->writer = writer;
	all->turns_left = 0;
}

/*
 * Descriptors get reused. Newer kernels list a member's inode, which spares reading
 * its link again, unless it is the one that eventfds and the like share. 0 if it is closed.
 */
static size_t identity_of(int tid, struct member *member, char *line)
{
	char *inode = strstr(line, " ino:");
	size_t listed = inode ? stbds_hash_string(inode, 0) | 1 : 0;
	AUTO_FREE char *link = NULL;

	if (listed && listed == member->listed && member->identity)
		return member->identity;
	link = read_link("/proc/%d/fd/%d", tid, member->key);
	member->listed = link && !starts_with(link, "anon_inode:") ? listed : 0;
	return link ? stbds_hash_string(link, 0) | 1 : 0;
}

/* True if the member is new. */
static bool note_member(struct epoll_sets *all, const struct epoll_set *set, struct member *member,
			char *line)
{
	size_t identity = identity_of(set->tid, member, line);
	row_id resource;

	member->present = identity;
	if (!identity || identity == member->identity)
		return false;
	if (member->row)
		writer_end_member(all->writer, member->row);
	resource = all->describe(all->context, set->tid, member->key);
	member->identity = resource ? identity : 0;
	member->row = resource ? writer_begin_member(all->writer, set->key, resource) : 0;
	return true;
}

static void drop_absent(struct epoll_sets *all, struct epoll_set *set)
{
	for (ptrdiff_t i = hmlen(set->members); i--;) {
		struct member member = set->members[i];

		set->members[i].present = false;
		if (member.present)
			continue;
		if (member.row)
			writer_end_member(all->writer, member.row);
		(void)hmdel(set->members, member.key);
	}
}

static void read_set(struct epoll_sets *all, struct epoll_set *set)
{
	AUTO_FREE char *info = read_text("/proc/%d/fdinfo/%d", set->tid, set->fd);
	int fd, added = 0;

	for_each_line(line, info) {
		if (!starts_with(line, "tfd:"))
			continue;
		fd = (int)strtol(line + strlen("tfd:"), NULL, 10);
		if (added < MAX_NEW_MEMBERS || hmgeti(set->members, fd) >= 0)
			added += note_member(all, set, hm_entry(set->members, fd), line);
	}
	drop_absent(all, set);
}

/* Works on a copy of the set: describing a member drains the ring, which may add sets. */
static void refresh_set(struct epoll_sets *all, ptrdiff_t index)
{
	struct epoll_set set = all->sets[index];

	read_set(all, &set);
	set.touched = false;
	all->sets[index] = set;
	if (!hmlen(set.members)) {
		hmfree(set.members);
		(void)hmdel(all->sets, set.key);
	}
}

/* They share one ration, and so take turns. */
void epoll_sets_refresh(struct epoll_sets *all)
{
	if (!all->turns_left)
		all->turns_left = hmlen(all->sets);
	for (; all->turns_left; all->turns_left--) {
		if (!all->sets[all->turns_left - 1].touched)
			continue;
		if (!ration_begin(&all->ration))
			return;
		refresh_set(all, all->turns_left - 1);
		ration_end(&all->ration);
	}
}

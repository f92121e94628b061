/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Adding rows to a new recording. Rows belong to the interval that the next
 * writer_commit() ends, and that call reports any error since the last one.
 */
#ifndef SNAG_STORE_WRITER_H
#define SNAG_STORE_WRITER_H

#include <stdint.h>

#include "recording.h"
#include "sensor/vocabulary.h"

typedef int64_t row_id; /* 0 for none */

struct thread_row {
	int pid;
	int tid;
	char *comm;
	int64_t started_ns;
	enum snag_role role;
	bool kernel;
};

struct resource_row {
	const char *type;
	char *name;
	int pid;
	char *service;
	enum snag_side side;
	row_id disk;
};

/* All that describes a wait but its length. Used as a hash key. */
struct wait_row {
	row_id resource;
	row_id waker;
	uint16_t state;
	uint16_t kind;
	uint16_t op;
	uint16_t how;
};

struct io_row {
	int64_t sectors;
	int64_t requests;
	int64_t latency_ns;
	int64_t timed;
};

struct writer;

struct writer *writer_open(struct recording *recording);
/* Drops the rows of an interval that was never committed. */
int writer_close(struct writer *writer);
int writer_commit(struct writer *writer, int64_t start_ns, int64_t end_ns, int64_t end_wall_ns);

void writer_fact(struct writer *writer, const char *key, const char *value);
/* Adds a thread, or rewrites the one that has the id. */
row_id writer_thread(struct writer *writer, row_id id, const struct thread_row *thread);
/* Adds a resource, or finds the one with that type, name and pid. */
row_id writer_resource(struct writer *writer, const struct resource_row *resource);
void writer_resource_detail(struct writer *writer, row_id resource, const char *detail);

void writer_states(struct writer *writer, row_id thread, const int64_t ns[SNAG_NR_STATES]);
row_id writer_wait(struct writer *writer, row_id thread, const struct wait_row *wait,
		   int64_t wait_ns, int64_t count);
void writer_amend_wait(struct writer *writer, row_id row, const struct wait_row *wait);
row_id writer_begin_spell(struct writer *writer, row_id thread, const struct wait_row *wait);
void writer_amend_spell(struct writer *writer, row_id spell, const struct wait_row *wait);
/* The spell does not include the present interval. */
void writer_end_spell(struct writer *writer, row_id spell);

/* `on` has the CPU as its resource, and the CPU's holder as its waker. */
void writer_cpu_wait(struct writer *writer, row_id thread, const struct wait_row *on,
		     int64_t wait_ns, int64_t count);
void writer_wakes(struct writer *writer, row_id thread, const struct wait_row *on, int64_t count);
/* `on` has the disk as its resource, and the I/O's owner as its waker. */
void writer_io(struct writer *writer, const struct wait_row *on, const struct io_row *io);
row_id writer_begin_member(struct writer *writer, row_id epoll, row_id resource);
/* The membership includes the present interval. */
void writer_end_member(struct writer *writer, row_id member);
void writer_quota_member(struct writer *writer, row_id cgroup, int pid);
void writer_throttle(struct writer *writer, row_id cgroup, int64_t throttled_ns, int64_t periods);
void writer_loss(struct writer *writer, const char *reason, int64_t count);

#endif

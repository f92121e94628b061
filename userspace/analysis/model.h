/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A recording in memory, as series of per-interval figures. Threads, resources
 * and series go by their index; thread 0 and resource 0 stand for "none".
 * Analysis reads nothing else, so a file gives the same answer on any machine.
 */
#ifndef SNAG_ANALYSIS_MODEL_H
#define SNAG_ANALYSIS_MODEL_H

#include <stdbool.h>
#include <stdint.h>

#include "base/memory.h"
#include "sensor/vocabulary.h"

struct tick {
	double start_s;
	double span_s;
	int64_t end_wall_ns;
};

struct thread {
	int pid;
	int tid; /* 0 for several threads */
	char *comm; /* never NULL */
	const char *process; /* its leader's name */
	enum snag_role role;
	bool kernel;
	uint32_t first_tick, end_tick; /* while it was tracked */
	uint32_t *series;
	bool on_path; /* it does the service's work; see roles.h */
};

/* All the connections of one service are one resource here. */
struct resource {
	char *type;
	char *label;
	enum snag_side side;
	uint32_t object; /* itself, or the other futex word of its condition variable or rwlock */
	uint32_t disk; /* of a file */
	bool has_server; /* of an epoll: its set holds a server's socket, */
	uint32_t upstream; /* or a client's socket of this service */
	int *members; /* of a cgroup: the pids in and below it */
};

enum series_type {
	SERIES_RUN,
	SERIES_RUNQUEUE,
	SERIES_WAIT, /* the peer woke the thread */
	SERIES_CPU, /* run-queue time again, by CPU; the peer held that */
	SERIES_SECTORS, /* and I/Os */
	SERIES_LATENCY,
	SERIES_THROTTLED, /* of a cgroup, and no thread */
	NR_SERIES_TYPES,
};

struct series_key {
	uint32_t thread, resource, peer;
	uint32_t type;
	uint8_t state, kind, op, how;
};

struct series {
	struct series_key key;
	bool is_stall; /* it delays work, and is not a wait for work; see roles.h */
};

/* Amounts of time are in seconds. */
struct sample {
	uint32_t series, tick;
	float amount, count;
};

/* A series that took the whole of each tick. */
struct spell {
	uint32_t series, first_tick, end_tick;
};

struct loss {
	char *key;
	double count;
};

struct model {
	struct tick *ticks;
	struct thread *threads;
	struct resource *resources;
	struct series *series; /* a hash map, from which nothing is ever deleted */
	struct sample *samples;
	struct spell *spells;
	struct loss *losses; /* a hash map */
	long utc_offset_s;
	bool sampled; /* so no waker is known, and counts are estimates */
};

void model_free(struct model *model);

static inline const struct series_key *key_of(const struct model *model, uint32_t series)
{
	return &model->series[series].key;
}

double length_s(const struct model *model, uint32_t first_tick, uint32_t end_tick);
bool resource_is(const struct model *model, uint32_t resource, const char *type);
/* Like "worker (415, in mysqld 410)", or with `as_process` like "mysqld (410)". */
char *thread_label(const struct thread *thread, bool as_process);
/* The recorded host's time of day, in seconds since its midnight, at a tick's start or end. */
double time_of_day_s(const struct model *model, uint32_t tick, bool at_end);

#endif

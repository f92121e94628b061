/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The fields of /proc/PID/stat, status and io that snag uses. */
#ifndef SNAG_BASE_TASK_STAT_H
#define SNAG_BASE_TASK_STAT_H

#include <stdbool.h>
#include <stdint.h>

struct task_stat {
	char comm[16];
	char state;
	bool kernel;
	bool signals_exit; /* to its parent, as a thread or an errand does not */
	int parent;
	int threads;
	int cpu; /* where it last ran */
	int64_t run_ns; /* to a clock tick */
	int64_t system_ns; /* a part of that */
	int64_t start_ns;
	uint64_t user_sp; /* only old kernels tell it */
};

/* Of one thread or, with a tid of 0, of the whole process. False if it is gone. */
bool read_task_stat(int pid, int tid, struct task_stat *stat);
/*
 * The id under which /proc has a process's memory, files and namespaces. That is its own, unless
 * its main thread has exited and others run on.
 */
int living_thread(int pid);
/* The last number of a line of /proc/ID/status, such as "Tgid". -1 if there is none. */
long long read_status_number(int id, const char *name);
/* The effective one, which ps shows. -1 if the process is gone. */
long long read_user_id(int pid);
/* What a process has had read from storage and has dirtied, with its reaped children's. */
bool read_process_io(int pid, int64_t *read_bytes, int64_t *written_bytes);

#endif

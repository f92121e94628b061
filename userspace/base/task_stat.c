// SPDX-License-Identifier: GPL-2.0-or-later
#include "task_stat.h"

#include <errno.h>
#include <string.h>

#include "clock.h"
#include "files.h"
#include "text.h"

#define PF_KTHREAD 0x200000

/* As proc(5) numbers them. */
enum { STATE = 3, PPID, FLAGS = 9, UTIME = 14, STIME, THREADS = 20, START = 22 };
enum { USER_SP = 29, EXIT_SIGNAL = 38, PROCESSOR };

/* A name may hold anything, so it ends at the line's last parenthesis. */
bool read_task_stat(int pid, int tid, struct task_stat *stat)
{
	AUTO_FREE char *text = tid ? read_text("/proc/%d/task/%d/stat", pid, tid) :
				     read_text("/proc/%d/stat", pid);
	const char *open = text ? strchr(text, '(') : NULL;
	char *at = open ? strrchr(open, ')') : NULL;
	int64_t tick_ns = NS_PER_S / sysconf(_SC_CLK_TCK), fields[PROCESSOR + 1];

	if (!at || strlen(at) < sizeof(") S"))
		return false;
	snprintf(stat->comm, sizeof(stat->comm), "%.*s", (int)(at - open - 1), open + 1);
	stat->state = at[2];
	at += strlen(") S");
	for (int i = STATE + 1; i <= PROCESSOR; i++)
		fields[i] = strtoll(at, &at, 10);
	stat->kernel = fields[FLAGS] & PF_KTHREAD;
	stat->parent = (int)fields[PPID];
	stat->threads = (int)fields[THREADS];
	stat->signals_exit = fields[EXIT_SIGNAL] > 0;
	stat->cpu = (int)fields[PROCESSOR];
	stat->run_ns = (fields[UTIME] + fields[STIME]) * tick_ns;
	stat->system_ns = fields[STIME] * tick_ns;
	stat->start_ns = fields[START] * tick_ns;
	stat->user_sp = fields[USER_SP];
	return true;
}

/* A thread gives up its root as it exits. Unlike "stat", the link takes no lock that exec holds. */
static bool has_exited(int tid)
{
	AUTO_FREE char *root = read_link("/proc/%d/root", tid);

	return !root && errno == ENOENT;
}

int living_thread(int pid)
{
	AUTO_ARRAY int *tids = has_exited(pid) ? list_numbers("/proc/%d/task", pid) : NULL;

	arr_each(tid, tids) {
		if (!has_exited(*tid))
			return *tid;
	}
	return pid;
}

/* What follows the line's label, or NULL. */
static char *read_status_line(int id, const char *name)
{
	AUTO_FREE char *text = read_text("/proc/%d/status", id);
	AUTO_FREE char *label = format("%s:\t", name);

	for_each_line(line, text) {
		if (starts_with(line, label))
			return xstrdup(strchr(line, '\t'));
	}
	return NULL;
}

long long read_status_number(int id, const char *name)
{
	AUTO_FREE char *numbers = read_status_line(id, name);

	return numbers ? strtoll(strrchr(numbers, '\t'), NULL, 10) : -1;
}

long long read_user_id(int pid)
{
	AUTO_FREE char *ids = read_status_line(pid, "Uid");
	long long effective;

	return ids && sscanf(ids, "%*d %lld", &effective) == 1 ? effective : -1;
}

bool read_process_io(int pid, int64_t *read_bytes, int64_t *written_bytes)
{
	AUTO_FREE char *text = read_text("/proc/%d/io", pid);

	return text &&
	       sscanf(text, "%*s %*d %*s %*d %*s %*d %*s %*d read_bytes: %ld write_bytes: %ld",
		      read_bytes, written_bytes) == 2;
}

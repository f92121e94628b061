// SPDX-License-Identifier: GPL-2.0-or-later
#include "process_info.h"

#include <pwd.h>
#include <string.h>

#include "util/files.h"
#include "record/host/task_files.h"
#include "record/host/task_stat.h"
#include "record/host/cgroup_paths.h"
#include "containers.h"

#define MAX_WANTED 16384
#define ROUND_NS (20 * NS_PER_MS)

void process_infos_want(struct process_infos *process_infos, int pid, row_id leader)
{
	struct process_info *wanted;

	if (hmlen(process_infos->wanted) >= MAX_WANTED)
		return;
	wanted = hm_entry(process_infos->wanted, pid);
	wanted->leader = leader;
	wanted->serial = ++process_infos->serial;
}

void process_infos_weigh(struct process_infos *process_infos, int pid, double weight)
{
	struct process_info *wanted =
		hmlen(process_infos->wanted) ? hmgetp_null(process_infos->wanted, pid) : NULL;

	if (wanted)
		wanted->weight += weight;
}

void process_infos_clear(struct process_infos *process_infos)
{
	hmfree(process_infos->wanted);
}

/* The file alone: a static program cannot use NSS, and a directory server might hang. */
static char *user_name(int64_t uid)
{
	FILE *file = fopen("/etc/passwd", "re");
	const struct passwd *entry;
	char *name = NULL;

	while (file && !name && (entry = fgetpwent(file))) {
		if (entry->pw_uid == uid)
			name = xstrdup(entry->pw_name);
	}
	if (file)
		fclose(file);
	return name;
}

static void read_placement(int pid, struct process_row *row)
{
	AUTO_FREE char *cgroups = read_cgroups(pid);
	AUTO_FREE char *network = read_task_link(living_thread(pid), "ns/net");
	long long inner_pid = read_status_number(pid, "NSpid");

	row->cgroup = cgroups ? telling_cgroup(cgroups) : NULL;
	if (row->cgroup) {
		row->unit = unit_of_cgroup(row->cgroup);
		row->container = container_of_cgroup(row->cgroup);
	}
	row->inner_pid = inner_pid > 0 && inner_pid != pid ? (int)inner_pid : 0;
	if (network)
		sscanf(network, "net:[%ld]", &row->network);
}

/* False if it is stuck in exec, and must be tried again. */
static bool write_process_info(const struct process_info *process_info, struct writer *writer)
{
	struct process_row row = { .uid = read_user_id(process_info->key) };
	struct task_stat stat;

	if (row.uid < 0 || !read_task_stat(process_info->key, 0, &stat) ||
	    (stat.state == 'Z' && living_thread(process_info->key) == process_info->key))
		return true;
	if (stat.is_partial)
		return false;
	row.started_wall_ns = wall_ns() - boot_ns() + stat.start_ns;
	row.user = user_name(row.uid);
	row.parent_pid = stat.parent;
	row.parent_comm = read_text("/proc/%d/comm", stat.parent);
	read_placement(process_info->key, &row);
	writer_process(writer, process_info->leader, &row);
	free(row.user);
	free(row.parent_comm);
	free(row.cgroup);
	free(row.unit);
	free(row.container);
	return true;
}

struct process_info process_infos_take(struct process_infos *process_infos)
{
	struct process_info next = *process_infos->wanted;

	hm_each(each, process_infos->wanted) {
		if (process_infos->is_busiests_turn && each->weight != next.weight ?
			    each->weight > next.weight :
			    each->serial > next.serial)
			next = *each;
	}
	process_infos->is_busiests_turn = !process_infos->is_busiests_turn;
	(void)hmdel(process_infos->wanted, next.key);
	return next;
}

void process_infos_write(struct process_infos *process_infos, struct writer *writer)
{
	int64_t until_ns = monotonic_ns() + ROUND_NS;
	AUTO_ARRAY struct process_info *stuck = NULL;

	if (!hmlen(process_infos->wanted) || !ration_begin(&process_infos->ration))
		return;
	while (hmlen(process_infos->wanted) && monotonic_ns() < until_ns) {
		struct process_info next = process_infos_take(process_infos);

		if (!write_process_info(&next, writer))
			arrput(stuck, next);
	}
	arr_each(each, stuck) {
		process_infos_want(process_infos, each->key, each->leader);
		process_infos_weigh(process_infos, each->key, each->weight);
	}
	ration_end(&process_infos->ration);
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "host_load.h"

#include <string.h>

#include "base/files.h"
#include "base/text.h"
#include "store/words.h"

#define BUSY_SHARE 0.5

struct cpu_load {
	uint32_t key;
	long long idle_ticks;
	int64_t read_ns;
	double busy;
};

/* By how their names in /proc/vmstat begin. */
static const struct {
	const char *prefix;
	const char *name;
} vm_counters[NR_VM_COUNTERS] = {
	[VM_RECLAIM] = { "allocstall", "direct reclaim" },
	[VM_COMPACTION] = { "compact_stall ", "compaction" },
	[VM_SWAP_IN] = { "pswpin ", "swapping" },
	[VM_BALLOON] = { "balloon_inflate ", BALLOONING },
	[VM_DIRTIED] = { "nr_dirtied ", NULL },
};

/* From idle time, which the kernel measures, and not from busy time, which it samples. */
static void read_cpus(struct host_load *load)
{
	AUTO_FREE char *text = read_text("/proc/stat");
	double tick_ns = (double)NS_PER_S / (double)sysconf(_SC_CLK_TCK);
	int64_t now_ns = monotonic_ns();

	hm_each(cpu, load->cpus)
		cpu->busy = 0;
	for_each_line(line, text) {
		long long idle, iowait;
		struct cpu_load *cpu;
		unsigned int number;

		if (starts_with(line, "cpu ") ||
		    sscanf(line, "cpu%u %*d %*d %*d %lld %lld", &number, &idle, &iowait) != 3)
			continue;
		cpu = hm_entry(load->cpus, number);
		if (cpu->read_ns)
			cpu->busy = 1 - (double)(idle + iowait - cpu->idle_ticks) * tick_ns /
						(double)(now_ns - cpu->read_ns);
		cpu->idle_ticks = idle + iowait;
		cpu->read_ns = now_ns;
	}
}

/* On a large host the file is slow to read, so one reading may have to stand for several. */
static void close_cpus(struct host_load *load, struct writer *writer, int64_t span_ns)
{
	if (ration_begin(&load->cpu_ration)) {
		read_cpus(load);
		ration_end(&load->cpu_ration);
	}
	hm_each(cpu, load->cpus) {
		struct snag_key key = { .object = SNAG_OBJECT_CPU, .space = cpu->key };

		if (writer && cpu->busy >= BUSY_SHARE)
			writer_busy(writer, catalog_row(load->catalog, &key),
				    (int64_t)(cpu->busy * (double)span_ns));
	}
}

static void read_vm(long long counts[NR_VM_COUNTERS])
{
	AUTO_FREE char *text = read_text("/proc/vmstat");

	for_each_line(line, text) {
		for (int i = 0; i < NR_VM_COUNTERS; i++) {
			if (starts_with(line, vm_counters[i].prefix))
				counts[i] += strtoll(line + strcspn(line, " "), NULL, 10);
		}
	}
}

static void close_memory(struct host_load *load, struct writer *writer, int64_t span_ns)
{
	long long now[NR_VM_COUNTERS] = { 0 };

	read_vm(now);
	for (int i = 0; writer && i < NR_VM_COUNTERS; i++) {
		struct resource_row row = { .type = RESOURCE_MEMORY,
					    .name = (char *)vm_counters[i].name };

		if (row.name && now[i] > load->vm[i])
			writer_pressure(writer, writer_resource(writer, &row),
					now[i] - load->vm[i]);
	}
	dirtiers_close(&load->dirtiers, writer, span_ns,
		       (now[VM_DIRTIED] - load->vm[VM_DIRTIED]) * sysconf(_SC_PAGESIZE));
	memcpy(load->vm, now, sizeof(now));
}

void host_load_close(struct host_load *load, struct writer *writer, int64_t span_ns)
{
	close_cpus(load, writer, span_ns);
	close_memory(load, writer, span_ns);
}

void host_load_clear(struct host_load *load)
{
	hmfree(load->cpus);
	dirtiers_clear(&load->dirtiers);
}

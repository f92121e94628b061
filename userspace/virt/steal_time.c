// SPDX-License-Identifier: GPL-2.0-or-later
#include "steal_time.h"

#include <math.h>
#include <string.h>

#include "base/files.h"
#include "base/text.h"
#include "store/words.h"

/* The columns of /proc/stat. */
enum { USER, NICE, SYSTEM, IDLE, IOWAIT, IRQ, SOFTIRQ, STEAL, NR_COLUMNS };

struct vcpu_times {
	unsigned int key; /* the CPU */
	double ran, idle, stolen; /* in clock ticks since boot */
	int64_t read_ns;
	double stolen_share, wanted_share; /* of the time between the last two readings */
};

static struct vcpu_times parse_cpu(char *line, int64_t now_ns)
{
	unsigned int cpu = strtoul(line + strlen("cpu"), &line, 10);
	double ticks[NR_COLUMNS];

	for (int i = 0; i < NR_COLUMNS; i++)
		ticks[i] = (double)strtoull(line, &line, 10);
	return (struct vcpu_times){ cpu,
				    ticks[USER] + ticks[NICE] + ticks[SYSTEM] + ticks[IRQ] +
					    ticks[SOFTIRQ],
				    ticks[IDLE] + ticks[IOWAIT], ticks[STEAL], .read_ns = now_ns };
}

/*
 * Running is sampled by a timer that steal makes late, and what is stolen as a vCPU wakes
 * counts as idle too. So both ways to the time that it wanted fall short, and the larger is taken.
 */
static void compare(struct vcpu_times *now, const struct vcpu_times *last)
{
	double span =
		(double)(now->read_ns - last->read_ns) * (double)sysconf(_SC_CLK_TCK) / NS_PER_S;
	double stolen = now->stolen - last->stolen;

	now->stolen_share = fmin(stolen / span, 1);
	now->wanted_share = fmin(
		fmax(span - (now->idle - last->idle), stolen + now->ran - last->ran) / span, 1);
}

static void read_cpus(struct steal_time *steal)
{
	AUTO_FREE char *text = read_text("/proc/stat");
	int64_t now_ns = monotonic_ns();

	hm_each(cpu, steal->cpus)
		cpu->stolen_share = 0;
	for_each_line(line, text) {
		struct vcpu_times now, *last;

		if (!starts_with(line, "cpu") || starts_with(line, "cpu "))
			continue;
		now = parse_cpu(line, now_ns);
		last = hmgetp_null(steal->cpus, now.key);
		if (last)
			compare(&now, last);
		steal->is_reported |= now.stolen > 0;
		hmputs(steal->cpus, now);
	}
}

static void book(const struct vcpu_times *cpu, double span_ns, struct figures *figures)
{
	AUTO_FREE char *name = format("CPU %u", cpu->key);

	figures_add(figures, &(struct figure){ TALLY_STEAL, .type = RESOURCE_CPU, .name = name },
		    &(struct gain){ (int64_t)(cpu->stolen_share * span_ns),
				    .count = llround(cpu->wanted_share * span_ns / NS_PER_MS) });
}

/* On a large guest the file is slow to read, so one reading may have to stand for several. */
void steal_time_close(struct steal_time *steal, struct figures *figures)
{
	int64_t now_ns = monotonic_ns();

	if (ration_begin(&steal->ration)) {
		read_cpus(steal);
		ration_end(&steal->ration);
	}
	hm_each(cpu, steal->cpus) {
		if (figures && cpu->stolen_share > 0)
			book(cpu, (double)(now_ns - steal->closed_ns), figures);
	}
	steal->closed_ns = now_ns;
}

void steal_time_clear(struct steal_time *steal)
{
	hmfree(steal->cpus);
}

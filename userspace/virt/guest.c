// SPDX-License-Identifier: GPL-2.0-or-later
/* What a guest can tell of its host: the time that is stolen from each vCPU, and its own pauses. */
#include "capture/annex.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "hypervisor.h"
#include "store/words.h"

/* The real-time clock counts whole seconds, so less may be rounding. */
#define LEAST_PAUSE_S 1.5
/* It may keep a local time. */
#define ZONE_S 900

struct stolen {
	unsigned int key; /* the CPU */
	long long ticks;
};

struct guest_annex {
	const struct annex_site *site;
	struct hypervisor hypervisor;
	struct stolen *cpus; /* a hash map */
	struct ration ration;
	bool knows_steal;
	int told_file;
	double rtc_s, rtc_read_s, zone_s; /* the last reading, and the guest's own time at it */
};

/* Where a hypervisor offers no steal time, the kernel shows 0 for ever. */
static void read_steal(struct guest_annex *annex, bool is_booked)
{
	AUTO_FREE char *text = read_text("/proc/stat");

	for_each_line(line, text) {
		struct stolen now;
		struct stolen *known;

		if (starts_with(line, "cpu ") ||
		    sscanf(line, "cpu%u %*d %*d %*d %*d %*d %*d %*d %lld", &now.key, &now.ticks) !=
			    2)
			continue;
		known = hmgetp_null(annex->cpus, now.key);
		if (is_booked && known && now.ticks > known->ticks) {
			AUTO_FREE char *name = format("CPU %u", now.key);
			struct gain gain = { .amount = (now.ticks - known->ticks) * NS_PER_S /
						       sysconf(_SC_CLK_TCK) };

			figures_add(annex->site->figures,
				    &(struct figure){ TALLY_STEAL, .type = RESOURCE_CPU,
						      .name = name },
				    &gain);
		}
		if (now.ticks && !annex->knows_steal) {
			annex->knows_steal = true;
			annex->told_file = -1;
		}
		hmputs(annex->cpus, now);
	}
}

/* A guest's own clocks stand still while it is paused, but its real-time clock is the host's. */
static void read_rtc(struct guest_annex *annex)
{
	AUTO_FREE char *text = read_text("/sys/class/rtc/rtc0/since_epoch");
	double rtc_s = text ? strtod(text, NULL) : 0, now_s = (double)boot_ns() / NS_PER_S;
	double pause_s = rtc_s - annex->rtc_s - (now_s - annex->rtc_read_s);

	if (!rtc_s)
		return;
	if (!annex->rtc_s) {
		annex->zone_s = ZONE_S * round((rtc_s - wall_s()) / ZONE_S);
	} else if (pause_s >= LEAST_PAUSE_S && fabs(rtc_s - annex->zone_s - wall_s()) < DAY_S) {
		AUTO_FREE char *began = utc_label(annex->rtc_s - annex->zone_s);

		figures_add(annex->site->figures,
			    &(struct figure){ TALLY_PAUSE, .type = RESOURCE_PAUSE, .name = began },
			    &(struct gain){ (int64_t)(pause_s * NS_PER_S), .count = 1 });
	}
	annex->rtc_s = rtc_s;
	annex->rtc_read_s = now_s;
}

static void *open_annex(const struct annex_site *site)
{
	struct guest_annex *annex = xcalloc(1, sizeof(*annex));

	*annex = (struct guest_annex){ site, find_hypervisor(), .told_file = -1 };
	annex->knows_steal = annex->hypervisor.offers_steal;
	return annex;
}

static void precede(void *state, int command_pid)
{
	struct guest_annex *annex = state;

	read_steal(annex, false);
	if (annex->knows_steal)
		annex->hypervisor.name = annex->hypervisor.name ?: "unknown";
	if (annex->hypervisor.name)
		read_rtc(annex);
}

static void close_interval(void *state, bool last)
{
	struct guest_annex *annex = state;

	if (!annex->hypervisor.name)
		return;
	if (ration_begin(&annex->ration)) {
		read_steal(annex, true);
		read_rtc(annex);
		ration_end(&annex->ration);
	}
	if (annex->told_file == annex->site->file)
		return;
	annex->told_file = annex->site->file;
	writer_fact(annex->site->writer, "hypervisor", annex->hypervisor.name);
	writer_fact(annex->site->writer, "steal", annex->knows_steal ? "reported" : "unknown");
}

static void close_annex(void *state)
{
	hmfree(((struct guest_annex *)state)->cpus);
	free(state);
}

const struct annex_ops guest_annex = { open_annex, precede, .close_interval = close_interval,
				       .close = close_annex };

// SPDX-License-Identifier: GPL-2.0-or-later
#include "dirtiers.h"

#include <sys/param.h>

#include "base/errand.h"
#include "base/files.h"
#include "base/task_stat.h"
#include "disks.h"

/* Looking at every process takes a while, and with less than this no disk is in trouble. */
#define NOTABLE_BYTES_PER_S (1 << 20)
#define NOTABLE_BYTES (256 << 10)

struct dirtier {
	int key; /* the pid */
	int parent;
	int64_t bytes;
};

struct survey {
	struct dirtier *found; /* an array: making a hash map touches stb's global seed */
};

static void run_survey(void *data)
{
	AUTO_ARRAY int *pids = list_numbers("/proc");
	struct survey *survey = data;

	arr_each(pid, pids) {
		struct dirtier dirtier = { .key = *pid };
		int64_t read_bytes;

		if (!read_process_io(*pid, &read_bytes, &dirtier.bytes) || !dirtier.bytes)
			continue;
		if (dirtier.bytes >= NOTABLE_BYTES)
			dirtier.parent = (int)read_status_number(*pid, "PPid");
		arrput(survey->found, dirtier);
	}
}

static void free_survey(void *data)
{
	arrfree(((struct survey *)data)->found);
	free(data);
}

/* A process's counters cannot be read while it is stuck in exec, so this is an errand. */
static bool take_survey(struct dirtier **now)
{
	static const struct errand_ops ops = { run_survey, free_survey };
	struct survey *survey = xcalloc(1, sizeof(*survey));

	if (!errand_run(&ops, survey, ERRAND_EVERY_PROCESS))
		return false;
	arr_each(dirtier, survey->found)
		hmputs(*now, *dirtier);
	free_survey(survey);
	return true;
}

/* The kernel adds a child's total to the parent that reaps it, which is no new writing. */
static void pass_on_totals(struct dirtiers *dirtiers, struct dirtier **now)
{
	for (ptrdiff_t i = hmlen(dirtiers->known); i--;) {
		struct dirtier child = dirtiers->known[i];

		if (child.parent > 0 && hmgeti(*now, child.key) < 0)
			hm_entry(dirtiers->known, child.parent)->bytes += child.bytes;
	}
}

/* Its mean rate gives that, unless the host dirtied too little in the gap to explain the rest. */
int64_t present_share(int64_t gained_bytes, const struct unsurveyed *gap, int64_t span_ns,
		      int64_t dirtied_bytes)
{
	double part = (double)span_ns / (double)(span_ns + gap->ns);

	return MAX((int64_t)((double)gained_bytes * part),
		   MIN(gained_bytes - gap->dirtied_bytes, dirtied_bytes));
}

static void write_dirtier(struct dirtiers *dirtiers, struct writer *writer, int pid, int64_t bytes)
{
	struct snag_key process = { .peer_pid = pid, .peer_tid = pid };
	AUTO_ARRAY uint32_t *devices = open_disks(pid);

	arr_each(device, devices) {
		struct snag_key disk = { .object = SNAG_OBJECT_DISK, .space = *device };

		writer_dirty(writer, roster_peer(dirtiers->roster, &process),
			     catalog_row(dirtiers->catalog, &disk), bytes);
	}
}

static bool survey(struct dirtiers *dirtiers, struct writer *writer, int64_t span_ns,
		   int64_t dirtied_bytes)
{
	struct dirtier *now = NULL;

	if (!take_survey(&now))
		return false;
	pass_on_totals(dirtiers, &now);
	hm_each(dirtier, now) {
		const struct dirtier *before = hmgetp_null(dirtiers->known, dirtier->key);
		int64_t bytes = present_share(dirtier->bytes - (before ? before->bytes : 0),
					      &dirtiers->gap, span_ns, dirtied_bytes);

		if (writer && dirtiers->has_surveyed && bytes >= NOTABLE_BYTES)
			write_dirtier(dirtiers, writer, dirtier->key, bytes);
	}
	hmfree(dirtiers->known);
	dirtiers->known = now;
	dirtiers->has_surveyed = true;
	return true;
}

void dirtiers_close(struct dirtiers *dirtiers, struct writer *writer, int64_t span_ns,
		    int64_t dirtied_bytes)
{
	double bytes_per_s = (double)dirtied_bytes * NS_PER_S / (double)span_ns;
	bool surveyed = false;

	if ((!dirtiers->has_surveyed || bytes_per_s >= NOTABLE_BYTES_PER_S) &&
	    ration_begin(&dirtiers->ration)) {
		surveyed = survey(dirtiers, writer, span_ns, dirtied_bytes);
		ration_end(&dirtiers->ration);
	}
	dirtiers->gap.ns = surveyed ? 0 : dirtiers->gap.ns + span_ns;
	dirtiers->gap.dirtied_bytes = surveyed ? 0 : dirtiers->gap.dirtied_bytes + dirtied_bytes;
}

void dirtiers_clear(struct dirtiers *dirtiers)
{
	hmfree(dirtiers->known);
}

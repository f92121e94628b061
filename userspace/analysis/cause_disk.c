// SPDX-License-Identifier: GPL-2.0-or-later
/* Block I/O. The culprits are those who put more on the device than before. */
#include <math.h>

#include "cause.h"

/* Of the device's load. If no one's rose by this much, the device itself got slower. */
#define MATERIAL_RISE 0.2
#define LEAST_CULPRIT 0.05
#define SECTORS_PER_MB 2048.0

/* The disk on which a thread submitted most, for a wait that names no file. */
static uint32_t main_disk(const struct comparison *periods, uint32_t thread)
{
	const struct model *model = periods->model;
	uint32_t disk = 0;
	double most = 0;

	arr_each(id, model->threads[thread].series) {
		double count = periods->before[*id].count + periods->during[*id].count;

		if (key_of(model, *id)->type == SERIES_SECTORS && count > most) {
			most = count;
			disk = key_of(model, *id)->resource;
		}
	}
	return disk;
}

static bool disk_claims(const struct comparison *periods, const struct series_key *key,
			uint32_t *resource)
{
	uint32_t disk = periods->model->resources[key->resource].disk;

	if (key->kind != SNAG_KIND_FILE && key->kind != SNAG_KIND_DISK &&
	    key->kind != SNAG_KIND_AIO && key->kind != SNAG_KIND_IO_URING)
		return false;
	if (!disk)
		disk = main_disk(periods, key->thread);
	if (!disk && key->state == SNAG_STATE_IOWAIT)
		disk = main_disk(periods, key->peer);
	if (disk)
		*resource = disk;
	return disk;
}

static char *disk_describe(const struct comparison *periods, const struct stall *stall)
{
	const struct model *model = periods->model;
	const char *disk = model->resources[stall->resource].label;
	uint32_t file = 0;
	double most = 0;

	arr_each(id, stall->series) {
		const struct series_key *key = key_of(model, *id);

		if (key->kind == SNAG_KIND_FILE && added_amount(periods, *id) > most) {
			most = added_amount(periods, *id);
			file = key->resource;
		}
	}
	return file ? format("disk %s (%s)", disk, model->resources[file].label) :
		      format("disk %s", disk);
}

struct traffic {
	struct rate sectors, latency;
};

static struct traffic traffic_of(const struct model *model, const struct rate *rates, uint32_t disk)
{
	struct traffic traffic = { 0 };

	for (uint32_t id = 0; id < hmlenu(model->series); id++) {
		const struct series_key *key = key_of(model, id);

		if (key->resource == disk && key->type == SERIES_SECTORS)
			rate_add(&traffic.sectors, &rates[id]);
		else if (key->resource == disk && key->type == SERIES_LATENCY)
			rate_add(&traffic.latency, &rates[id]);
	}
	return traffic;
}

static char *describe_traffic(const struct traffic *traffic)
{
	char *text = format("%.0f I/Os and %.1f MB a second", traffic->sectors.count,
			    traffic->sectors.amount / SECTORS_PER_MB);

	if (traffic->latency.count > 0)
		append(&text, ", at %.3g ms each",
		       1e3 * traffic->latency.amount / traffic->latency.count);
	return text;
}

/*
 * A device may be limited by requests or by bytes, so each counts half. A
 * kernel thread writes back for others, and is never blamed: that part is returned.
 */
static double weigh_submitters(const struct comparison *periods, uint32_t disk,
			       const struct rate *total, double *weights)
{
	const struct model *model = periods->model;
	double by_kernel = 0;

	for (uint32_t id = 0; id < hmlenu(model->series); id++) {
		const struct series_key *key = key_of(model, id);
		const struct rate *before = &periods->before[id], *during = &periods->during[id];
		double rise;

		if (key->type != SERIES_SECTORS || key->resource != disk)
			continue;
		rise = (during->amount - before->amount) / fmax(total->amount, 1);
		if (!model->sampled)
			rise = (rise + (during->count - before->count) / fmax(total->count, 1)) / 2;
		if (model->threads[key->thread].kernel)
			by_kernel += rise;
		else
			weights[key->thread] += rise;
	}
	return by_kernel;
}

static void blame_submitters(const char *disk, struct finding *finding)
{
	AUTO_FREE char *submitters = describe_culprits(finding->culprits);
	AUTO_FREE char *first = thread_label(finding->culprits[0].thread, true);

	append(&finding->summary, ", which %s loaded", first);
	arrput(finding->evidence, format("the added load came from: %s", submitters));
	finding->advice = format("throttle or reschedule %s, or move its files off %s",
				 finding->culprits[0].thread->process, disk);
}

static void disk_conclude(const struct comparison *periods, const struct stall *stall,
			  struct finding *finding)
{
	const struct model *model = periods->model;
	const char *disk = model->resources[stall->resource].label;
	struct traffic before = traffic_of(model, periods->before, stall->resource);
	struct traffic during = traffic_of(model, periods->during, stall->resource);
	AUTO_FREE char *was = describe_traffic(&before), *is = describe_traffic(&during);
	AUTO_FREE double *weights = xcalloc(arrlenu(model->threads), sizeof(*weights));
	double by_kernel = weigh_submitters(periods, stall->resource, &during.sectors, weights);
	double by_processes =
		rank_culprits(model, weights, true, LEAST_CULPRIT, &finding->culprits);

	finding->cause = "disk";
	finding->title = "slow disk I/O";
	finding->summary =
		format("%s waited for %s", arrlast(finding->path).who, finding->resource);
	arrput(finding->evidence, format("%s took %s; before, %s", disk, is, was));
	if (by_processes >= MATERIAL_RISE && finding->culprits) {
		blame_submitters(disk, finding);
		return;
	}
	arrfree(finding->culprits);
	if (weights[0] >= MATERIAL_RISE) {
		append(&finding->summary, ", whose added load could not be traced to a process");
		finding->advice =
			xstrdup("record as root with a kernel sensor, to see who loads it");
	} else if (by_kernel >= MATERIAL_RISE) {
		append(&finding->summary, ", which was busy writing back the page cache");
		finding->advice = xstrdup("look for a process that writes much without syncing");
	} else {
		append(&finding->summary, ", which got slower under no more load");
		finding->advice = format("check the health of %s, its limits, and who else shares "
					 "its storage",
					 disk);
	}
}

const struct cause disk_cause = {
	.claims = disk_claims,
	.describe = disk_describe,
	.conclude = disk_conclude,
};

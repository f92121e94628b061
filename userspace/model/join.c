// SPDX-License-Identifier: GPL-2.0-or-later
#include "join.h"

#include <math.h>

#include "base/error.h"
#include "base/statistics.h"
#include "graft.h"
#include "services.h"
#include "vms.h"

/* The clocks are overruled only by traffic that fits this well, and this much better. */
#define GOOD_FIT 0.7
#define BETTER_FIT 0.1
#define MIN_COMMON_STEPS 6
/* Bounds the search, whose cost is the square of this. Longer recordings get longer steps. */
#define MAX_STEPS 4096

/* The sockets through which one host calls another, flagged on each side. */
struct link {
	bool *calling, *serving;
	bool exists;
};

static struct link link_between(const struct model *client, const struct model *server)
{
	struct link link = { per_resource(client, bool), per_resource(server, bool), false };

	arr_each(called, client->resources) {
		if (called->side != SNAG_SIDE_CLIENT || address_is_local(called->label))
			continue;
		arr_each(served, server->resources) {
			if (served->side != SNAG_SIDE_SERVER ||
			    !address_reaches(called->label, served->label))
				continue;
			link.calling[called - client->resources] = true;
			link.serving[served - server->resources] = true;
			link.exists = true;
		}
	}
	return link;
}

static void link_free(struct link *link)
{
	free(link->calling);
	free(link->serving);
}

static bool calls(const struct model *client, const struct model *server)
{
	struct link link = link_between(client, server);

	link_free(&link);
	return link.exists;
}

/* Whether a series counts the requests that pass through the flagged sockets. */
static bool counts_requests(const struct model *model, const struct series_key *key,
			    const bool *sockets)
{
	const struct resource *resource = &model->resources[key->resource];

	if (key->type != SERIES_WAIT && key->type != SERIES_EXCHANGE)
		return false;
	arr_each(upstream, resource->upstreams) {
		if (sockets[*upstream])
			return true;
	}
	arr_each(service, process_of(model, key->thread)->services) {
		if (sockets[*service] && resource->has_server)
			return true;
	}
	return sockets[key->resource];
}

/* Requests, and the time waited for them or their answers, in steps from the model's start. */
struct traffic {
	double *counts, *times;
	int steps;
};

static void spread(const struct traffic *traffic, double step_s, const struct tick *tick,
		   double count, double time_s)
{
	double end_s = tick->start_s + tick->span_s;

	for (int i = (int)fmax(tick->start_s / step_s, 0); i < traffic->steps && i * step_s < end_s;
	     i++) {
		double share = (fmin(end_s, (i + 1) * step_s) - fmax(tick->start_s, i * step_s)) /
			       tick->span_s;

		traffic->counts[i] += share * count;
		traffic->times[i] += share * time_s;
	}
}

static double end_s(const struct model *model)
{
	return arrlast(model->ticks).start_s + arrlast(model->ticks).span_s;
}

static struct traffic no_traffic(const struct model *model, double step_s)
{
	int steps = (int)fmin(fmax(end_s(model) / step_s, 0), MAX_STEPS);

	return (struct traffic){ xcalloc(steps + 1, sizeof(double)),
				 xcalloc(steps + 1, sizeof(double)), steps };
}

static struct traffic requests_on(const struct model *model, const bool *sockets, double step_s)
{
	struct traffic traffic = no_traffic(model, step_s);
	AUTO_FREE bool *wanted = per_series(model, bool);

	for_each_series(id, model) {
		wanted[id] = counts_requests(model, key_of(model, id), sockets);
		if (!wanted[id])
			continue;
		for_each_sample(walk, &model->series[id].samples)
			spread(&traffic, step_s, &model->ticks[walk.sample.tick], walk.sample.count,
			       walk.sample.amount);
	}
	arr_each(spell, model->spells) {
		for (uint32_t i = spell->ticks.first; wanted[spell->series] && i < spell->ticks.end;
		     i++)
			spread(&traffic, step_s, &model->ticks[i], 0, model->ticks[i].span_s);
	}
	return traffic;
}

/* Both see the same requests, and the longer the client waits, the less the server does. */
static double fit_at(const struct traffic *client, const struct traffic *server, int shift)
{
	int first = shift > 0 ? shift : 0,
	    common = (int)fmin(client->steps, server->steps + shift) - first;

	if (common < MIN_COMMON_STEPS || 2 * common < fmin(client->steps, server->steps))
		return 0;
	return fmax(correlation(client->counts + first, server->counts + first - shift, common),
		    -correlation(client->times + first, server->times + first - shift, common));
}

static double step_for(const struct model *client, const struct model *server)
{
	return fmax(client->ticks->span_s, fmax(end_s(client), end_s(server)) / MAX_STEPS);
}

struct alignment {
	double shift_s; /* when the server's recording began, on the client's timeline */
	double fit;
};

/* Frees the traffic. */
static struct alignment align(const struct model *client, const struct model *server,
			      struct traffic calling, struct traffic serving)
{
	double by_clock_s = wall_time_s(server, 0, false) - wall_time_s(client, 0, false);
	double step_s = step_for(client, server);
	double best = GOOD_FIT, clocks_fit = 0, shift_s = by_clock_s;

	for (int shift = -serving.steps; shift < calling.steps; shift++) {
		double fit = fit_at(&calling, &serving, shift);

		if (fabs(shift * step_s - by_clock_s) < step_s)
			clocks_fit = fmax(clocks_fit, fit);
		if (fit > best) {
			best = fit;
			shift_s = shift * step_s;
		}
	}
	free(calling.counts);
	free(calling.times);
	free(serving.counts);
	free(serving.times);
	return best > GOOD_FIT && best > clocks_fit + BETTER_FIT ?
		       (struct alignment){ shift_s, best } :
		       (struct alignment){ by_clock_s, clocks_fit };
}

/*
 * What a guest and its VM see alike: the time that the one has stolen is the time that the
 * other's vCPUs wait, and both move the same sectors. Each of a kind is as a count.
 */
static struct traffic signs_of(const struct model *model, const bool *threads,
			       enum series_type type, double step_s)
{
	struct traffic traffic = no_traffic(model, step_s);

	hm_each(series, model->series) {
		if (series->key.type != type || (threads && !threads[series->key.thread]))
			continue;
		for_each_sample(walk, &series->samples)
			spread(&traffic, step_s, &model->ticks[walk.sample.tick],
			       walk.sample.amount, 0);
	}
	return traffic;
}

static struct alignment align_with_vm(const struct model *guest, const struct model *host,
				      uint32_t vm)
{
	AUTO_FREE bool *vcpus = threads_of_vm(host, vm, true),
		       *all = threads_of_vm(host, vm, false);
	double step_s = step_for(guest, host);
	struct alignment by_cpu = align(guest, host, signs_of(guest, NULL, SERIES_STEAL, step_s),
					signs_of(host, vcpus, SERIES_RUNQUEUE, step_s));
	struct alignment by_disk = align(guest, host, signs_of(guest, NULL, SERIES_SECTORS, step_s),
					 signs_of(host, all, SERIES_SECTORS, step_s));

	return by_cpu.fit >= by_disk.fit ? by_cpu : by_disk;
}

/* The host's process that is the guest, or 0. Of several VMs, it must clearly be one. */
static uint32_t find_vm(const struct model *guest, const struct model *host, struct alignment *best)
{
	AUTO_ARRAY uint32_t *vms = guest->hosts->hypervisor && !guest->hosts->vm ? vms_of(host) :
										   NULL;
	uint32_t found = 0;

	arr_each(vm, vms) {
		struct alignment each = align_with_vm(guest, host, *vm);

		if (!found || each.fit > best->fit) {
			found = *vm;
			*best = each;
		}
	}
	return arrlen(vms) == 1 || best->fit >= GOOD_FIT ? found : 0;
}

/* Gives 1 if it joined the host, and 0 if nothing calls that yet. */
static int try_to_join(struct model *joined, struct model *host)
{
	struct link link = link_between(joined, host);
	struct alignment alignment = { 0 };
	uint32_t vm = find_vm(joined, host, &alignment);
	double shift_s;

	if (link.exists && !vm)
		alignment = align(joined, host,
				  requests_on(joined, link.calling, step_for(joined, host)),
				  requests_on(host, link.serving, step_for(joined, host)));
	link_free(&link);
	if (!link.exists && !vm)
		return 0;
	shift_s = alignment.shift_s;
	if (shift_s >= end_s(joined) || shift_s + end_s(host) <= 0) {
		fail("the recordings of %s and %s overlap neither by their clocks nor by their traffic",
		     joined->hosts->name, host->hosts->name);
		return remedy("record both hosts at the same time");
	}
	if (vm)
		joined->hosts->vm = vm + arrlenu(joined->processes) - 1;
	graft(joined, host, shift_s);
	model_free(host);
	*host = (struct model){ 0 };
	return 1;
}

static struct model *first_caller(struct model *hosts)
{
	arr_each(host, hosts) {
		AUTO_ARRAY uint32_t *vms = vms_of(host);
		bool is_called = false;

		arr_each(other, hosts)
			is_called |= other != host &&
				     (calls(other, host) || (vms && other->hosts->hypervisor));
		if (!is_called)
			return host;
	}
	return hosts;
}

int join_hosts(struct model *hosts, struct model *joined)
{
	struct model *first = first_caller(hosts);
	int grew;

	*joined = *first;
	*first = (struct model){ 0 };
	do {
		grew = 0;
		arr_each(host, hosts) {
			if (host->hosts && !grew)
				grew = try_to_join(joined, host);
		}
	} while (grew > 0);
	arr_each(host, hosts) {
		if (host->hosts && !grew) {
			fail("the recordings come from different hosts or boots, and %s does not call %s",
			     joined->hosts->name, host->hosts->name);
			return remedy(
				"diagnose them one at a time, or compare them with --baseline FILE");
		}
	}
	return grew;
}

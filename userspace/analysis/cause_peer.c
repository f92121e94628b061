// SPDX-License-Identifier: GPL-2.0-or-later
/* The other end of a socket or of a pipe. */
#include "cause.h"
#include "store/words.h"

static bool service_claims(const struct comparison *periods, const struct series_key *key,
			   uint32_t *resource)
{
	uint32_t upstream = periods->model->resources[key->resource].upstream;

	if (upstream)
		*resource = upstream;
	return upstream || resource_is(periods->model, key->resource, RESOURCE_SOCKET);
}

static char *service_describe(const struct comparison *periods, const struct stall *stall)
{
	const struct resource *socket = &periods->model->resources[stall->resource];

	return format("%s%s", socket->side == SNAG_SIDE_SERVER ? "the clients of " : "",
		      socket->label);
}

static void blame_peer(const struct model *model, struct finding *finding)
{
	AUTO_FREE char *peers = describe_culprits(finding->culprits);
	AUTO_FREE char *first = NULL;

	finding->summary =
		format("%s waited for %s", arrlast(finding->path).who, finding->resource);
	if (model->sampled) {
		finding->advice =
			format("record whatever is at the other end of %s", finding->resource);
		return;
	}
	if (!finding->culprits) {
		finding->advice = format("nothing on this host answered for %s: check the other "
					 "end, and the network to it",
					 finding->resource);
		return;
	}
	first = thread_label(finding->culprits[0].thread, true);
	append(&finding->summary, ", whose other end is %s", first);
	arrput(finding->evidence, format("at the other end: %s", peers));
	finding->advice = format("look into what %s was doing", first);
}

static void service_conclude(const struct comparison *periods, const struct stall *stall,
			     struct finding *finding)
{
	finding->cause = "service";
	finding->title = "a slow service";
	blame_peer(periods->model, finding);
}

static bool pipe_claims(const struct comparison *periods, const struct series_key *key,
			uint32_t *resource)
{
	return resource_is(periods->model, key->resource, RESOURCE_PIPE);
}

static char *pipe_describe(const struct comparison *periods, const struct stall *stall)
{
	return xstrdup(periods->model->resources[stall->resource].label);
}

static void pipe_conclude(const struct comparison *periods, const struct stall *stall,
			  struct finding *finding)
{
	finding->cause = "pipe";
	finding->title = "a slow pipe";
	blame_peer(periods->model, finding);
}

const struct cause service_cause = {
	.claims = service_claims,
	.describe = service_describe,
	.weigh_holders = weigh_wakers,
	.conclude = service_conclude,
};

const struct cause pipe_cause = {
	.claims = pipe_claims,
	.describe = pipe_describe,
	.weigh_holders = weigh_wakers,
	.conclude = pipe_conclude,
};

// SPDX-License-Identifier: GPL-2.0-or-later
/* --profile and --stacks in a recording: gathering stacks, having them named, and booking them. */
#include "capture/annex.h"

#include <errno.h>
#include <string.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/files.h"
#include "perf_rings.h"
#include "wait_stacks.h"

/* No multiple of a timer's. */
#define DEFAULT_RATE 199
#define RING_PAGES 64
#define ROUND_NS (200 * NS_PER_MS)
#define INTERVAL_PATIENCE_NS (10 * NS_PER_MS)
#define LAST_PATIENCE_NS (10 * NS_PER_S)
#define NAMING_DEADLINE_NS (30 * NS_PER_S)
#define MAX_JOBS 200000

/* As SAMPLE_FIELDS lay it out. */
#define SAMPLE_FIELDS \
	(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN)

struct stack_sample {
	struct perf_event_header header;
	uint64_t address;
	uint32_t pid, tid;
	uint64_t period, depth, chain[];
};

struct profile_annex {
	const struct annex_site *site;
	struct perf_rings rings;
	const struct perf_event_kind *event; /* NULL if nothing is sampled */
	int rate, told_file;
	struct wait_stacks waits;
	struct stack_job *jobs;
	struct namer *namer;
	struct errand *errand;
	int64_t began_ns;
};

static int open_event(struct profile_annex *annex, const struct perf_event_kind *kind)
{
	struct perf_event_attr event = { .type = kind->type,
					 .config = kind->config,
					 .freq = true,
					 .sample_freq = annex->rate,
					 .sample_type = SAMPLE_FIELDS,
					 .exclude_idle = kind == clock_event };
	int error = perf_rings_open(&annex->rings, &event, 1, RING_PAGES);

	annex->event = error ? NULL : kind;
	return error;
}

static void start_sampling(struct profile_annex *annex, const struct profile_options *options)
{
	const struct perf_event_kind *wanted = options->event ?: cycles_event;
	int error;

	annex->rate = options->rate ?: DEFAULT_RATE;
	error = open_event(annex, wanted) ? open_event(annex, clock_event) : 0;
	if (error)
		say("nothing is profiled: %s%s", strerror(error),
		    error == EACCES || error == EPERM ? "; that takes root, or CAP_PERFMON" :
		    error == EINVAL ? "; is the rate above kernel.perf_event_max_sample_rate?" :
				      "");
	else if (annex->event != wanted)
		say("profiling by the CPU clock, since this machine does not count %s",
		    wanted->name);
	else
		say("profiling by %s", wanted->name);
}

static void *open_annex(const struct annex_site *site)
{
	const struct profile_options *options = &site->options->profile;
	struct profile_annex *annex;

	if (!options->is_wanted && !options->kvm && !options->keeps_kallsyms &&
	    !site->options->backend.stacks)
		return NULL;
	if (site->options->backend.stacks && site->backend->ops->sample)
		say("--stacks is left out: that takes a kernel sensor");
	annex = xcalloc(1, sizeof(*annex));
	*annex = (struct profile_annex){ .site = site, .told_file = -1 };
	return annex;
}

static void precede(void *state, int command_pid)
{
	struct profile_annex *annex = state;
	const struct profile_options *options = &annex->site->options->profile;

	if (options->is_wanted || options->kvm)
		start_sampling(annex, options);
}

static void split_chain(const struct stack_sample *sample, struct stack_job *job)
{
	uint64_t **part = &job->kernel;

	for (uint64_t i = 0; i < sample->depth; i++) {
		if (sample->chain[i] < (uint64_t)PERF_CONTEXT_MAX)
			arrput(*part, sample->chain[i]);
		else if (sample->chain[i] == (uint64_t)PERF_CONTEXT_USER)
			part = &job->user;
	}
	if (!job->kernel && !job->user)
		arrput(*(job->figure.how == MODE_USER ? &job->user : &job->kernel),
		       sample->address);
}

/* Some kernels mistake a guest's mode, which its address tells too. */
static void take_sample(void *state, const struct perf_event_header *header, double scale)
{
	const struct stack_sample *sample = (const struct stack_sample *)header;
	struct profile_annex *annex = state;
	int mode = header->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct stack_job job = { { TALLY_PROFILE, (int)sample->pid, .tid = (int)sample->tid },
				 { (int64_t)(scale * NS_PER_S / annex->rate), .count = 1 },
				 .events = (int64_t)(scale * (double)sample->period) };

	if (!census_role_of(annex->site->census, (int)sample->pid))
		return;
	if (mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER) {
		job.figure.how = (int64_t)sample->address < 0 ? MODE_GUEST_KERNEL : MODE_GUEST_USER;
		arrput(job.kernel, sample->address);
	} else {
		job.figure.how = mode == PERF_RECORD_MISC_USER ? MODE_USER : MODE_KERNEL;
		split_chain(sample, &job);
	}
	arrput(annex->jobs, job);
}

static void take(void *state, const void *record, size_t size)
{
	struct profile_annex *annex = state;

	if (annex->site->options->backend.stacks && size >= sizeof(struct snag_header))
		wait_stacks_take(&annex->waits, record, size, &annex->jobs);
}

static void book(const struct profile_annex *annex)
{
	arr_each(job, annex->namer->jobs) {
		job->figure.type = RESOURCE_STACK;
		job->figure.name = job->name;
		figures_add(annex->site->figures, &job->figure, &job->gain);
		job->figure.tally = TALLY_PROFILE_EVENTS;
		if (job->events && annex->event != clock_event)
			figures_add(annex->site->figures, &job->figure,
				    &(struct gain){ .amount = job->events });
	}
	jobs_free(annex->namer->jobs);
	annex->namer->jobs = NULL;
}

/* False while a round is under way. */
static bool finish_round(struct profile_annex *annex, int64_t patience_ns)
{
	if (annex->errand && errand_finish(annex->errand, patience_ns)) {
		book(annex);
	} else if (annex->errand && monotonic_ns() - annex->began_ns < NAMING_DEADLINE_NS) {
		return false;
	} else if (annex->errand) {
		annex->rings.lost += arrlenu(annex->namer->jobs);
		errand_abandon(annex->errand);
		annex->namer = NULL;
	}
	annex->errand = NULL;
	return true;
}

static void start_round(struct profile_annex *annex)
{
	size_t count = arrlenu(annex->jobs);

	annex->began_ns = monotonic_ns();
	if (!count)
		return;
	annex->namer = annex->namer ?: namer_new(&annex->site->options->profile);
	annex->namer->jobs = annex->jobs;
	annex->jobs = NULL;
	annex->errand = errand_start(&namer_errand, annex->namer, ERRAND_STACKS);
	if (!annex->errand) {
		annex->namer = NULL;
		annex->rings.lost += count;
	}
}

static void attend(void *state)
{
	struct profile_annex *annex = state;

	perf_rings_drain(&annex->rings, take_sample, annex);
	if (finish_round(annex, 0) && monotonic_ns() - annex->began_ns >= ROUND_NS)
		start_round(annex);
	if (arrlen(annex->jobs) > MAX_JOBS) {
		annex->rings.lost += arrlenu(annex->jobs);
		jobs_free(annex->jobs);
		annex->jobs = NULL;
	}
}

static void write_facts(struct profile_annex *annex)
{
	const struct annex_site *site = annex->site;
	AUTO_FREE char *kallsyms =
		site->options->profile.keeps_kallsyms ? read_text("/proc/kallsyms") : NULL;

	annex->told_file = site->file;
	if (annex->event)
		writer_fact(site->writer, "event", annex->event->name);
	if (kallsyms)
		writer_fact(site->writer, "kallsyms", kallsyms);
}

/* A stack whose files take long to read is booked to a later interval. */
static void close_interval(void *state, bool last)
{
	struct profile_annex *annex = state;
	int64_t patience_ns = last ? LAST_PATIENCE_NS : INTERVAL_PATIENCE_NS;

	perf_rings_drain(&annex->rings, take_sample, annex);
	wait_stacks_close_interval(&annex->waits, annex->site->file, &annex->jobs);
	if (finish_round(annex, patience_ns)) {
		start_round(annex);
		finish_round(annex, patience_ns);
	}
	if (annex->told_file != annex->site->file)
		write_facts(annex);
	if (annex->rings.lost)
		writer_loss(annex->site->writer, loss_words.words[SNAG_LOSS_SAMPLES],
			    (int64_t)annex->rings.lost);
	annex->rings.lost = 0;
}

static void close_annex(void *state)
{
	struct profile_annex *annex = state;

	perf_rings_close(&annex->rings);
	wait_stacks_clear(&annex->waits);
	jobs_free(annex->jobs);
	if (annex->errand)
		errand_abandon(annex->errand);
	else if (annex->namer)
		namer_errand.discard(annex->namer);
	free(annex);
}

const struct annex_ops profile_annex = { open_annex, precede,	     take,
					 attend,     close_interval, close_annex };

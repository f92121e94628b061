// SPDX-License-Identifier: GPL-2.0-or-later
#include "reel.h"

#include "base/memory.h"
#include "host_facts.h"
#include "store/spool.h"
#include "store/words.h"

struct earlier_file {
	struct recording *recording;
	struct writer *writer; /* NULL once it is closed */
};

static void write_facts(const struct reel *reel)
{
	AUTO_FREE char *target = target_describe(&reel->options->target);
	AUTO_FREE char *interval = format("%lld", (long long)reel->options->interval_ns);

	writer_fact(reel->writer, "snag_version", SNAG_VERSION);
	writer_fact(reel->writer, "backend", reel->sensor->name);
	if (reel->sensor->sample)
		writer_fact(reel->writer, "sampled", "1");
	else if (reel->options->backend.syscalls)
		writer_fact(reel->writer, "syscalls", "1");
	writer_fact(reel->writer, "target", target);
	writer_fact(reel->writer, "interval_ns", interval);
	write_host_facts(reel->writer);
}

int reel_advance(struct reel *reel)
{
	const struct record_options *options = reel->options;
	struct earlier_file present = { reel->recording, reel->writer };
	struct recording *next = options->rotation ?
					 options->rotation->create(options->onlooker_context) :
					 recording_create(options->path, options->replace);

	if (!next)
		return -1;
	if (present.recording)
		arrput(reel->earlier, present);
	reel->recording = next;
	reel->writer = writer_open(next);
	write_facts(reel);
	return 0;
}

static int close_writer(struct earlier_file *file)
{
	int err = file->writer ? writer_close(file->writer) : 0;

	file->writer = NULL;
	return err;
}

static int close_earlier(struct reel *reel, ptrdiff_t index)
{
	struct earlier_file file = reel->earlier[index];
	int err = close_writer(&file);

	arrdel(reel->earlier, index);
	return recording_close(file.recording) ?: err;
}

int reel_settle(struct reel *reel)
{
	for (ptrdiff_t i = arrlen(reel->earlier); i--;) {
		if (close_writer(&reel->earlier[i]) ||
		    (recording_has_settled(reel->earlier[i].recording) && close_earlier(reel, i)))
			return -1;
	}
	return 0;
}

bool reel_is_backed_up(struct reel *reel)
{
	if (!spools_are_full())
		return false;
	writer_loss(reel->writer, LOSS_INTERVALS, 1);
	return true;
}

int reel_finish(struct reel *reel)
{
	int err = writer_close(reel->writer);

	while (arrlen(reel->earlier))
		err |= close_earlier(reel, 0);
	arrfree(reel->earlier);
	return err;
}

// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/text.h"
#include "verdict.h"

/* A total that rose less than this says little: the length of each wait is added. */
#define CLEAR_RISE 2

static char *clock_time(const struct model *model, uint32_t tick, bool at_end)
{
	int s = (int)time_of_day_s(model, tick, at_end);

	return format("%02d:%02d:%02d", s / 3600, s / 60 % 60, s % 60);
}

static void print_hop(const struct hop *hop)
{
	AUTO_FREE char *line = format("  %s waited for %s for %.0f ms/s, %s from %.0f ms/s",
				      hop->who, hop->resource, 1e3 * hop->during,
				      hop->during >= hop->before ? "up" : "down",
				      1e3 * hop->before);

	if (hop->during < CLEAR_RISE * hop->before && hop->mean_during_s > hop->mean_before_s)
		append(&line, "; each wait took %.3g ms, up from %.3g ms", 1e3 * hop->mean_during_s,
		       1e3 * hop->mean_before_s);
	print_line("%s", line);
}

static void print_finding(const struct model *model, const struct finding *finding)
{
	AUTO_FREE char *from = clock_time(model, finding->window.first, false);
	AUTO_FREE char *to = clock_time(model, finding->window.end - 1, true);

	print_line("Slow from %s to %s: %s (%.0f%% of the added delay)", from, to,
		   finding->cause ? finding->title : "cause unknown", 100 * finding->share);
	arr_each(hop, finding->path)
		print_hop(hop);
	arr_each(line, finding->evidence)
		print_line("  %s", *line);
	print_line("  Next: %s", finding->advice ?: "'snag show waits' lists every wait");
}

static void print_healthy(const struct diagnosis *diagnosis)
{
	const struct model *model = diagnosis->model;
	AUTO_FREE char *from = clock_time(model, diagnosis->examined.first, false);
	AUTO_FREE char *to = clock_time(model, diagnosis->examined.end - 1, true);

	print_line("No slowdown found from %s to %s", from, to);
	if (diagnosis->threads_on_path)
		print_line("  %d working thread%s had no lasting rise in waiting",
			   diagnosis->threads_on_path, diagnosis->threads_on_path > 1 ? "s" : "");
	else
		print_line("  the target was idle");
	print_line("  Next: if it was slow throughout, 'snag show waits' shows where time goes");
}

void print_verdict_text(const struct diagnosis *diagnosis)
{
	int printed = 0;

	if (diagnosis->status == STATUS_INSUFFICIENT)
		print_line("Not enough data: %s", diagnosis->shortfall);
	if (diagnosis->status == STATUS_HEALTHY)
		print_healthy(diagnosis);
	arr_each(finding, diagnosis->findings) {
		if (printed++)
			putchar('\n');
		print_finding(diagnosis->model, finding);
	}
	arr_each(finding, diagnosis->unexplained) {
		if (printed++)
			putchar('\n');
		print_finding(diagnosis->model, finding);
	}
	if (diagnosis->caveats)
		putchar('\n');
	arr_each(caveat, diagnosis->caveats)
		print_line("Caveat: %s", *caveat);
}

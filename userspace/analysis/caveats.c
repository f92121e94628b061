// SPDX-License-Identifier: GPL-2.0-or-later
#include "caveats.h"

#include <string.h>

#include "store/words.h"

/* Each follows a count. */
static const char *const meanings[SNAG_NR_LOSSES] = {
	[SNAG_LOSS_RING] = "records found the ring full, so some waits or names may be missing",
	[SNAG_LOSS_THREADS] = "threads were not tracked, because the table of threads was full",
	[SNAG_LOSS_WAKERS] = "wake-ups came from untracked processes, so a path may end early",
	[SNAG_LOSS_NAMES] = "resources or threads came too fast to be named",
	[SNAG_LOSS_DETAIL] = "waits are in their thread's totals without a resource or waker",
	[SNAG_LOSS_PERMISSION] = "looks at a thread's system call were refused; root may look",
};

static const char *meaning_of(const char *reason)
{
	for (int i = 0; i < SNAG_NR_LOSSES; i++) {
		if (!strcmp(loss_words.words[i], reason))
			return meanings[i];
	}
	return "events were lost";
}

char **list_caveats(const struct model *model)
{
	char **caveats = NULL;

	if (model->sampled)
		arrput(caveats,
		       xstrdup("this was sampled from /proc, which does not show who wakes a thread: a "
			       "lock's holder and a local service's own trouble cannot be followed, "
			       "wait times and shares are estimates, and brief processes are missed"));
	hm_each(loss, model->losses)
		arrput(caveats,
		       format("%.0f %s (%s)", loss->count, meaning_of(loss->key), loss->key));
	return caveats;
}

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a recording lost or could not see, in sentences. */
#ifndef SNAG_ANALYSIS_CAVEATS_H
#define SNAG_ANALYSIS_CAVEATS_H

#include "model.h"

/* An array of strings, which are the caller's. */
char **list_caveats(const struct model *model);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reading recordings into a model. No id in a file is trusted. */
#ifndef SNAG_ANALYSIS_LOADER_H
#define SNAG_ANALYSIS_LOADER_H

#include "model.h"
#include "store/recording.h"

/* Several must come from one boot of one host, and not overlap. Free the model either way. */
int model_load(struct model *model, struct recording *const *recordings, size_t count);

#endif

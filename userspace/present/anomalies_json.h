/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The mixtures and their anomalies, as JSON. */
#ifndef SNAG_PRESENT_ANOMALIES_JSON_H
#define SNAG_PRESENT_ANOMALIES_JSON_H

#include "json.h"
#include "ml/anomalies.h"

/* Adds nothing if no layer was judged. */
void add_anomalies_json(json_t *verdict, const struct model *model,
			const struct anomalies *anomalies);
/* Every observation, with every feature. */
json_t *points_json(const struct model *model, const struct anomalies *anomalies);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From the sensor's keys to rows of resources. A resource gets its row when first used. */
#ifndef SNAG_CAPTURE_CATALOG_H
#define SNAG_CAPTURE_CATALOG_H

#include "sensor/abi.h"
#include "store/writer.h"

struct catalog;

struct catalog *catalog_new(struct writer *writer);
void catalog_free(struct catalog *catalog);

/* Takes any of the three records that begin with a struct snag_name_record. */
void catalog_learn(struct catalog *catalog, const struct snag_name_record *record);
/* 0 for a key that has no object. */
row_id catalog_row(struct catalog *catalog, const struct snag_key *key);
/* NULL unless it was named by the sensor or has a row. */
const char *catalog_name(struct catalog *catalog, const struct snag_key *key);
/* Once an interval: forgets what the sensor will name again if it comes back. */
void catalog_age(struct catalog *catalog);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which pseudonym stands for which name. The file of them stays with the customer. */
#ifndef SNAG_BUNDLE_PSEUDONYMS_H
#define SNAG_BUNDLE_PSEUDONYMS_H

#include <jansson.h>

/* They are numbered as they come, so nothing can be worked out from one. */
enum name_kind {
	NAME_HOST,
	NAME_USER,
	NAME_CONTAINER,
	NAME_PART, /* of a path, and whatever has no other kind */
	NAME_VOLUME,
	NAME_IPV4,
	NAME_LOOPBACK,
	NAME_IPV6,
	NAME_NUMBER,
};

/* An empty mapping if there is no such file or no path, and NULL on failure. */
json_t *pseudonyms_read(const char *path);
int pseudonyms_write(const json_t *mapping, const char *path);
/* It lasts as long as the mapping. */
const char *pseudonym(json_t *mapping, enum name_kind kind, const char *name);

#endif

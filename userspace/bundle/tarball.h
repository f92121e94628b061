/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A bundle's members, and the archive of them with its manifest. */
#ifndef SNAG_BUNDLE_TARBALL_H
#define SNAG_BUNDLE_TARBALL_H

#include <jansson.h>
#include <stdint.h>

/* Its contents are `text`, or else those of `fd`. */
struct tar_member {
	char *name, *text;
	int fd;
	int64_t size_bytes;
};

/* To stdout. The manifest comes first, and gains the list of members and their checksums. */
int write_tarball(json_t *manifest, const struct tar_member *members);

#endif

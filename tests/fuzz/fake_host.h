/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Stands in for /proc and /sys, through the linker's --wrap, so that no input
 * can make a fuzz target look at a real process.
 */
#ifndef SNAG_TESTS_FUZZ_FAKE_HOST_H
#define SNAG_TESTS_FUZZ_FAKE_HOST_H

#include <stddef.h>

#define FAKE_PID 100

/*
 * `files` is "ENDING\0TEXT\0ENDING\0TEXT...". A path reads as the text of an ending that it has;
 * of several such, as each in turn. `image` is the file behind every mapping, or NULL.
 */
void fake_host(const void *files, size_t size, const char *image);

#endif

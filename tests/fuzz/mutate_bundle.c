// SPDX-License-Identifier: GPL-2.0-or-later
/* Changes mostly a tar's headers and its manifest, and keeps the headers' checksums right. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "mutate.h"

#define BLOCK_BYTES 512
#define SUM_AT 148
#define SUM_BYTES 8
#define MAGIC_AT 257

static void mend_checksum(uint8_t *header)
{
	unsigned int sum = 0;

	memset(header + SUM_AT, ' ', SUM_BYTES);
	for (int i = 0; i < BLOCK_BYTES; i++)
		sum += header[i];
	snprintf((char *)header + SUM_AT, SUM_BYTES, "%06o", sum);
}

static int is_header(const uint8_t *block)
{
	return !memcmp(block + MAGIC_AT, "ustar", strlen("ustar"));
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned int seed)
{
	size_t blocks = size / BLOCK_BYTES, at;

	if (!blocks || !is_header(data) || rand_r(&seed) % 8 == 0)
		return LLVMFuzzerMutate(data, size, max_size);
	for (at = rand_r(&seed) % blocks; !is_header(data + at * BLOCK_BYTES);)
		at--;
	/* The recordings are long, so those that follow are seldom reached from their own blocks. */
	for (int skips = rand_r(&seed) % 3; skips && at;
	     skips -= is_header(data + at * BLOCK_BYTES))
		at--;
	at += at + 1 < blocks && rand_r(&seed) % 2;
	LLVMFuzzerMutate(data + at * BLOCK_BYTES, BLOCK_BYTES, BLOCK_BYTES);
	if (is_header(data + at * BLOCK_BYTES))
		mend_checksum(data + at * BLOCK_BYTES);
	return size;
}

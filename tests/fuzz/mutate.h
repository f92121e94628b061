/* SPDX-License-Identifier: GPL-2.0-or-later */
/* libFuzzer's mutator, and the one that a mutate_*.c puts in its place for the target of that name. */
#ifndef SNAG_TESTS_FUZZ_MUTATE_H
#define SNAG_TESTS_FUZZ_MUTATE_H

#include <stddef.h>
#include <stdint.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned int seed);

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Putting records on the ring, and counting what could not be kept. Any context. */
#ifndef SNAG_SENSOR_EMIT_H
#define SNAG_SENSOR_EMIT_H

#include "platform.h"

#define sensor_load(field) (*(const volatile __typeof__(field) *)&(field))
#define sensor_store(field, value) (*(volatile __typeof__(field) *)&(field) = (value))
#define sensor_clear(object) __builtin_memset((object), 0, sizeof(*(object)))

SENSOR_FN void count_loss(snag_env env, enum snag_loss reason)
{
	struct snag_cpu *cpu = env_cpu(env, env_cpu_id());

	if (cpu)
		env_add(&cpu->losses[reason], 1);
}

/* Gives a zeroed record, which the caller must commit, or NULL. */
SENSOR_FN void *record_begin(snag_env env, enum snag_record_type type, __u32 size, __u32 owner)
{
	struct snag_header *header = env_reserve(env, size);

	if (!header) {
		count_loss(env, SNAG_LOSS_RING);
		return NULL;
	}
	__builtin_memset(header, 0, size);
	header->type = type;
	header->size = size;
	header->owner = owner;
	return header;
}

SENSOR_FN __u64 hash_step(__u64 hash, __u64 word)
{
	hash = (hash ^ word) * 0x9e3779b97f4a7c15ULL;
	return hash ^ (hash >> 29);
}

#endif

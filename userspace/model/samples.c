// SPDX-License-Identifier: GPL-2.0-or-later
#include "samples.h"

#include "base/memory.h"

#define MAX_PACKED (1 + sizeof(struct sample))
/* Not doubled, since all series grow at once and most of that room would stay empty. */
#define GROWTH_DIVISOR 8

static uint8_t *pack(uint8_t *at, const void *from, size_t size)
{
	memcpy(at, from, size);
	return at + size;
}

static bool is_whole(float value, float limit)
{
	return value >= 0 && value < limit && value == (float)(int)value;
}

static uint8_t *pack_count(uint8_t *form, uint8_t *at, float count)
{
	if (!is_whole(count, 256)) {
		*form |= PACKED_COUNT_FLOAT;
		return pack(at, &count, sizeof(count));
	}
	if (count > 1) {
		*form |= PACKED_COUNT_BYTE;
		*at++ = (uint8_t)count;
	} else if (count) {
		*form |= PACKED_COUNT_ONE;
	}
	return at;
}

static uint8_t *pack_tails(uint8_t *form, uint8_t *at, const float *tails)
{
	uint16_t nibbles = 0;

	for (int i = 0; i < SNAG_TAILS; i++) {
		if (!is_whole(tails[i], 16)) {
			*form |= PACKED_TAIL_FLOATS;
			return pack(at, tails, SNAG_TAILS * sizeof(*tails));
		}
		nibbles |= (int)tails[i] << 4 * i;
	}
	if (!nibbles)
		return at;
	*form |= PACKED_TAIL_NIBBLES;
	return pack(at, &nibbles, sizeof(nibbles));
}

void samples_add(struct samples *samples, const struct sample *sample)
{
	uint32_t step = sample->tick - samples->last_tick;
	uint8_t *form, *at;

	if (samples->capacity - samples->size < MAX_PACKED) {
		samples->capacity += samples->capacity / GROWTH_DIVISOR + 2 * MAX_PACKED;
		samples->bytes = xrealloc(samples->bytes, samples->capacity);
	}
	form = samples->bytes + samples->size;
	at = form + 1;
	*form = step < PACKED_TICK_STEP ? step : PACKED_TICK_STEP;
	if (*form == PACKED_TICK_STEP)
		at = pack(at, &sample->tick, sizeof(sample->tick));
	if (sample->amount) {
		*form |= PACKED_AMOUNT;
		at = pack(at, &sample->amount, sizeof(sample->amount));
	}
	at = pack_count(form, at, sample->count);
	if (sample->tails[0])
		at = pack_tails(form, at, sample->tails);
	samples->size = at - samples->bytes;
	samples->last_tick = sample->tick;
}

void samples_free(struct samples *samples)
{
	free(samples->bytes);
}

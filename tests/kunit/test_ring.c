// SPDX-License-Identifier: GPL-2.0-or-later
/* The ring, read as user space reads it. */
#include "fixture.h"

#define RING_BYTES (2 * PAGE_SIZE)

static bool put(struct snag_ring *ring, u32 size, u8 fill)
{
	void *record = snag_ring_reserve(ring, size);

	if (record)
		snag_ring_commit(memset(record, fill, size));
	return record;
}

static void take(struct kunit *test, struct snag_ring *ring, u32 size, u8 fill)
{
	u32 found_size;
	void *record = ring_peek(ring, &found_size);

	KUNIT_ASSERT_NOT_NULL(test, record);
	KUNIT_ASSERT_EQ(test, found_size, size);
	KUNIT_ASSERT_TRUE(test, IS_ALIGNED((unsigned long)record, 8));
	KUNIT_ASSERT_NULL(test, memchr_inv(record, fill, size));
	ring_consume(ring, size);
}

static void records_of_any_size_arrive_in_order(struct kunit *test)
{
	struct snag_ring *ring = fixture_ring(test, RING_BYTES);
	u32 size;

	for (size = 1; size <= 64; size++)
		KUNIT_ASSERT_TRUE(test, put(ring, size, size));
	for (size = 1; size <= 64; size++)
		take(test, ring, size, size);
	KUNIT_EXPECT_NULL(test, ring_peek(ring, &size));
}

static void open_record_holds_back_later_ones(struct kunit *test)
{
	struct snag_ring *ring = fixture_ring(test, RING_BYTES);
	void *open = snag_ring_reserve(ring, 16);
	u32 size;

	KUNIT_ASSERT_NOT_NULL(test, open);
	KUNIT_ASSERT_TRUE(test, put(ring, 24, 2));
	KUNIT_EXPECT_NULL(test, ring_peek(ring, &size));
	snag_ring_commit(memset(open, 1, 16));
	take(test, ring, 16, 1);
	take(test, ring, 24, 2);
}

static void full_ring_refuses_and_overwrites_nothing(struct kunit *test)
{
	struct snag_ring *ring = fixture_ring(test, RING_BYTES);
	const u32 framed = 128, size = framed - SNAG_RING_HEADER_BYTES;
	const u32 room = RING_BYTES / framed - 1;

	for (u32 i = 0; i < room; i++)
		KUNIT_ASSERT_TRUE(test, put(ring, size, i));
	KUNIT_EXPECT_FALSE(test, put(ring, size, 0xff));
	take(test, ring, size, 0);
	KUNIT_EXPECT_TRUE(test, put(ring, size, room));
	KUNIT_EXPECT_FALSE(test, put(ring, size, 0xff));
	for (u32 i = 1; i <= room; i++)
		take(test, ring, size, i);
}

static void record_across_the_end_is_contiguous(struct kunit *test)
{
	struct snag_ring *ring = fixture_ring(test, RING_BYTES);
	const u8 *start = ring->area + 2 * PAGE_SIZE;

	KUNIT_ASSERT_TRUE(test, put(ring, RING_BYTES - 64, 1));
	take(test, ring, RING_BYTES - 64, 1);
	KUNIT_ASSERT_TRUE(test, put(ring, 256, 2));
	KUNIT_EXPECT_EQ(test, start[0], 2);
	take(test, ring, 256, 2);
}

static void positions_may_overflow(struct kunit *test)
{
	struct snag_ring *ring = fixture_ring(test, RING_BYTES);

	*ring_consumer(ring) = ring->producer = -PAGE_SIZE;
	for (int i = 0; i < 32; i++) {
		KUNIT_ASSERT_TRUE(test, put(ring, 1000, i));
		take(test, ring, 1000, i);
	}
	KUNIT_EXPECT_LT(test, ring_producer(ring), 32 * 1024UL);
}

static void record_larger_than_the_ring_is_refused(struct kunit *test)
{
	struct snag_ring *ring = fixture_ring(test, RING_BYTES);

	KUNIT_EXPECT_NULL(test, snag_ring_reserve(ring, RING_BYTES - SNAG_RING_HEADER_BYTES));
	KUNIT_EXPECT_NULL(test, snag_ring_reserve(ring, U32_MAX));
	KUNIT_EXPECT_EQ(test, ring_producer(ring), 0UL);
}

static void no_consumer_position_moves_a_record_out_of_the_data(struct kunit *test)
{
	static const long leads[] = { 0, 1, -1, 4000, -4000, RING_BYTES, LONG_MAX, LONG_MIN };
	struct snag_ring *ring = fixture_ring(test, RING_BYTES);
	void *data = ring->area + 2 * PAGE_SIZE;
	int granted = 0;

	for (u32 size = 8; size < 3 * RING_BYTES; size += 500) {
		for (int i = 0; i < ARRAY_SIZE(leads); i++) {
			void *record;

			*ring_consumer(ring) = ring_producer(ring) + leads[i];
			record = snag_ring_reserve(ring, size);
			if (!record)
				continue;
			KUNIT_ASSERT_TRUE(test,
					  record > data && record + size <= data + 2 * RING_BYTES);
			snag_ring_commit(memset(record, 0xff, size));
			granted++;
		}
	}
	KUNIT_EXPECT_GT(test, granted, 0);
}

/* Two threads and a timer interrupt. Each numbers the records that the ring accepts. */
#define WRITERS 3
#define RECORDS_EACH 200
#define TIMER_PERIOD_NS (4 * NSEC_PER_MSEC)

struct writer {
	struct hrtimer timer;
	struct snag_ring *ring;
	u32 id, written, read;
};

struct numbered {
	u32 writer, number;
	u8 fill[];
};

static void write_numbered(struct writer *writer)
{
	u32 fill_bytes = writer->written % 200;
	struct numbered *record = snag_ring_reserve(writer->ring, sizeof(*record) + fill_bytes);

	if (!record)
		return;
	record->writer = writer->id;
	record->number = writer->written++;
	memset(record->fill, record->number, fill_bytes);
	snag_ring_commit(record);
}

static int keep_writing(void *writer)
{
	while (!kthread_should_stop())
		write_numbered(writer);
	return 0;
}

static enum hrtimer_restart write_on_timer(struct hrtimer *timer)
{
	write_numbered(container_of(timer, struct writer, timer));
	hrtimer_forward_now(timer, TIMER_PERIOD_NS);
	return HRTIMER_RESTART;
}

/* Does not assert, which would leave the timer running. */
static bool read_numbered(struct snag_ring *ring, struct writer *writers)
{
	struct numbered *record;
	u32 size;

	for (int i = 0; i < 1000 && (record = ring_peek(ring, &size)); i++) {
		if (record->writer >= WRITERS || record->number != writers[record->writer].read++ ||
		    memchr_inv(record->fill, (u8)record->number, size - sizeof(*record)))
			return false;
		ring_consume(ring, size);
	}
	return true;
}

static void threads_and_interrupts_lose_and_tear_nothing(struct kunit *test)
{
	struct writer *writers = kunit_kcalloc(test, WRITERS, sizeof(*writers), GFP_KERNEL);
	struct snag_ring *ring = fixture_ring(test, 16 * PAGE_SIZE);
	unsigned long deadline = jiffies + 60 * HZ;
	bool intact = true;

	KUNIT_ASSERT_NOT_NULL(test, writers);
	for (int i = 0; i < WRITERS; i++)
		writers[i] = (struct writer){ .ring = ring, .id = i };
	fixture_thread(test, keep_writing, &writers[1]);
	fixture_thread(test, keep_writing, &writers[2]);
	hrtimer_init(&writers->timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL_HARD);
	writers->timer.function = write_on_timer;
	hrtimer_start(&writers->timer, TIMER_PERIOD_NS, HRTIMER_MODE_REL_HARD);
	while (intact && time_before(jiffies, deadline) &&
	       min3(writers[0].read, writers[1].read, writers[2].read) < RECORDS_EACH)
		intact = read_numbered(ring, writers);
	hrtimer_cancel(&writers->timer);
	fixture_stop_threads(test);

	while (intact && *ring_consumer(ring) != ring_producer(ring) &&
	       time_before(jiffies, deadline))
		intact = read_numbered(ring, writers);
	KUNIT_ASSERT_TRUE(test, intact);
	for (int i = 0; i < WRITERS; i++) {
		KUNIT_EXPECT_GE(test, writers[i].read, RECORDS_EACH);
		KUNIT_EXPECT_EQ(test, writers[i].read, writers[i].written);
	}
}

static struct kunit_case cases[] = {
	KUNIT_CASE(records_of_any_size_arrive_in_order),
	KUNIT_CASE(open_record_holds_back_later_ones),
	KUNIT_CASE(full_ring_refuses_and_overwrites_nothing),
	KUNIT_CASE(record_across_the_end_is_contiguous),
	KUNIT_CASE(positions_may_overflow),
	KUNIT_CASE(record_larger_than_the_ring_is_refused),
	KUNIT_CASE(no_consumer_position_moves_a_record_out_of_the_data),
	KUNIT_CASE(threads_and_interrupts_lose_and_tear_nothing),
	{},
};
FIXTURE_SUITE(snag_ring, cases);

// SPDX-License-Identifier: GPL-2.0-or-later
/* Scripted schedules, from the sensor's hooks to the recording's views. */
#include "bench.h"

#define APP 10
#define HELPER 11
#define OUTSIDER 20
#define OTHER_SENDER 21
#define KSOFTIRQD 3

#define STATES                                                                                \
	"SELECT sum(run_ns) / 1000000, sum(runqueue_ns) / 1000000, sum(sleep_ns) / 1000000, " \
	"sum(block_ns) / 1000000, sum(iowait_ns) / 1000000 FROM thread_states WHERE tid = 10"
#define WAITS                                                                                   \
	"SELECT kind, resource, waker_tid, how, sum(wait_ns) / 1000000, sum(count) FROM waits " \
	"WHERE tid = 10 GROUP BY 1, 2, 3, 4"

static const struct fake_call futex_wait = { 202, { 0x1000, 128 } };
static const struct fake_call futex_wake = { 202, { 0x1000, 129 } };
static const struct fake_call read_fd3 = { 0, { 3 } };
static const struct fake_call wait_for_events = { 232, { 4 } };

/* APP runs on CPU 0 and HELPER, of the same process, on CPU 1. */
static void start(void)
{
	fake_thread(APP, APP, "app");
	fake_thread(APP, HELPER, "helper");
	fake_thread(OUTSIDER, OUTSIDER, "outsider");
	fake_on_cpu(1);
	fake_switch(HELPER, false);
	fake_on_cpu(0);
	fake_switch(APP, false);
	fake_enrol(APP, SNAG_ROLE_TARGET);
	fake_enrol(HELPER, SNAG_ROLE_TARGET);
	bench_interval();
	fake_pass(MS);
}

static void sleep_in(struct fake_call call, enum fake_sleep how, int next)
{
	fake_enter_call(call);
	fake_prepare_to_sleep(how);
	fake_switch(next, false);
}

static void helper_wakes(struct fake_call call)
{
	fake_on_cpu(1);
	fake_enter_call(call);
	fake_wake(APP);
	fake_on_cpu(0);
}

static void resume_after(int64_t ns)
{
	fake_pass(ns);
	fake_switch(APP, true);
}

static void wait_ends_at_the_wakeup_and_queueing_begins(void **state)
{
	start();
	sleep_in(futex_wait, FAKE_INTERRUPTIBLE, OUTSIDER);
	fake_pass(30 * MS);
	helper_wakes(futex_wake);
	resume_after(7 * MS);
	fake_pass(2 * MS);
	bench_interval();
	assert_rows(STATES, "3|7|30|0|0");
	assert_rows(WAITS, "futex|futex 0x1000|11|futex|30|1");
	assert_rows("SELECT tid, resource, count FROM wakes", "11|futex 0x1000|1");
	assert_rows("SELECT cpu, holder_comm, wait_ns FROM cpu_waits", "CPU 0|outsider|7000000");
}

static void wakeup_before_the_switch_is_no_sleep(void **state)
{
	start();
	fake_enter_call(futex_wait);
	fake_prepare_to_sleep(FAKE_INTERRUPTIBLE);
	helper_wakes(futex_wake);
	fake_pass(MS);
	fake_switch(0, false);
	resume_after(5 * MS);
	bench_interval();
	assert_rows(STATES, "2|5|0|0|0");
	assert_rows(WAITS, "futex|futex 0x1000|11|futex|0|1");
}

static void preempted_thread_is_runnable_whatever_its_state(void **state)
{
	start();
	fake_prepare_to_sleep(FAKE_BLOCKED);
	fake_switch(OUTSIDER, true);
	resume_after(9 * MS);
	bench_interval();
	assert_rows(STATES, "1|9|0|0|0");
	assert_rows(WAITS, "");
}

static void interrupts_are_not_blamed_on_a_bystander(void **state)
{
	void (*const contexts[])(bool) = { fake_hardirq, fake_hrtimer, fake_network_softirq };

	start();
	for (size_t i = 0; i < ARRAY_SIZE(contexts); i++) {
		sleep_in((struct fake_call){ .nr = 34 }, FAKE_INTERRUPTIBLE, OUTSIDER);
		fake_pass(MS);
		contexts[i](true);
		fake_wake(APP);
		contexts[i](false);
		resume_after(0);
	}
	bench_interval();
	assert_rows("SELECT how, waker_tid FROM waits ORDER BY how",
		    "device|NULL; socket|NULL; timer|NULL");
}

static void loopback_sender_is_the_waker_and_gets_tracked(void **state)
{
	start();
	sleep_in(wait_for_events, FAKE_INTERRUPTIBLE, OUTSIDER);
	fake_pass(4 * MS);
	fake_send_locally(0);
	fake_deliver(0, APP);
	resume_after(MS);
	bench_interval();
	assert_rows(WAITS, "epoll|epoll fd 4|20|socket|4|1");
	assert_rows("SELECT run_ns FROM thread_states WHERE tid = 20", "1000000");
}

/* APP sleeps, and OUTSIDER has sent packet 0. */
static void start_with_a_packet(void)
{
	start();
	fake_kernel_thread(KSOFTIRQD, "ksoftirqd/0");
	fake_thread(OTHER_SENDER, OTHER_SENDER, "other");
	sleep_in(wait_for_events, FAKE_INTERRUPTIBLE, OUTSIDER);
	fake_send_locally(0);
}

static void send_from_another_thread(int packet)
{
	fake_switch(OTHER_SENDER, true);
	fake_send_locally(packet);
}

static void check_delivery(int deliverer, int packet, const char *waker)
{
	if (fake_running() != deliverer)
		fake_switch(deliverer, true);
	fake_pass(4 * MS);
	fake_deliver(packet, APP);
	resume_after(MS);
	bench_interval();
	assert_rows("SELECT waker_tid, how FROM waits WHERE tid = 10", waker);
}

static void sender_is_the_waker_when_ksoftirqd_delivers(void **state)
{
	start_with_a_packet();
	check_delivery(KSOFTIRQD, 0, "20|socket");
}

static void packet_keeps_its_sender_among_those_of_others(void **state)
{
	start_with_a_packet();
	send_from_another_thread(1);
	check_delivery(KSOFTIRQD, 0, "20|socket");
}

static void packet_keeps_its_sender_when_another_sender_delivers_it(void **state)
{
	start_with_a_packet();
	send_from_another_thread(1);
	check_delivery(OTHER_SENDER, 0, "20|socket");
}

static void packet_of_a_timer_is_not_put_down_to_the_next_sender(void **state)
{
	start_with_a_packet();
	fake_hrtimer(true);
	fake_send_locally(1);
	fake_hrtimer(false);
	fake_send_locally(2);
	check_delivery(KSOFTIRQD, 1, "NULL|socket");
}

static void copy_of_a_packet_is_put_down_to_the_only_sender(void **state)
{
	start_with_a_packet();
	check_delivery(KSOFTIRQD, 3, "20|socket");
}

static void no_one_is_named_for_a_copy_among_several_senders(void **state)
{
	start_with_a_packet();
	send_from_another_thread(1);
	check_delivery(KSOFTIRQD, 3, "NULL|socket");
}

static void long_wait_shows_while_open_and_learns_its_waker(void **state)
{
	start();
	sleep_in(futex_wait, FAKE_INTERRUPTIBLE, 0);
	for (int i = 0; i < 5; i++) {
		fake_pass(100 * MS);
		bench_interval();
	}
	assert_rows(WAITS, "futex|futex 0x1000|NULL|unknown|500|1");
	fake_pass(20 * MS);
	helper_wakes(futex_wake);
	resume_after(0);
	fake_pass(80 * MS);
	bench_interval();
	assert_rows("SELECT t, span_s, waker_tid, wait_ns / 1000000, count FROM waits ORDER BY t",
		    "0.0|0.101|11|100|1; 0.101|0.4|11|400|0; 0.501|0.1|11|20|0");
	assert_rows(STATES, "81|0|520|0|0");
}

static void thread_found_asleep_shows_its_wait(void **state)
{
	fake_thread(APP, APP, "app");
	fake_open_pipe(APP, 3, 77);
	fake_switch(APP, false);
	sleep_in(read_fd3, FAKE_INTERRUPTIBLE, 0);
	fake_pass(500 * MS);
	fake_enrol(APP, SNAG_ROLE_TARGET);
	bench_interval();
	fake_pass(40 * MS);
	bench_interval();
	assert_rows(WAITS, "pipe|pipe:[77]|NULL|unknown|40|1");
}

static void blocking_inside_a_call_is_not_a_wait_on_its_file(void **state)
{
	start();
	fake_open_pipe(APP, 3, 77);
	sleep_in(read_fd3, FAKE_BLOCKED, 0);
	resume_after(MS);
	sleep_in((struct fake_call){ .nr = 61 }, FAKE_BLOCKED, 0);
	resume_after(MS);
	sleep_in((struct fake_call){ .nr = -1 }, FAKE_IOWAIT, 0);
	resume_after(3 * MS);
	bench_interval();
	assert_rows(WAITS, "fault|NULL|NULL|unknown|3|1; kernel|NULL|NULL|unknown|2|2");
	assert_rows(STATES, "1|0|0|5|3");
}

static void restarted_and_32_bit_calls_are_understood(void **state)
{
	start();
	sleep_in((struct fake_call){ 240, { 0x1000, 128 }, true }, FAKE_INTERRUPTIBLE, 0);
	resume_after(2 * MS);
	sleep_in((struct fake_call){ 0, { 0x1000, 128 }, true }, FAKE_INTERRUPTIBLE, 0);
	resume_after(3 * MS);
	bench_interval();
	assert_rows(WAITS, "futex|futex 0x1000|NULL|unknown|5|2");
}

static void reused_id_is_another_thread_and_names_follow(void **state)
{
	start();
	for (int i = 0; i < 2; i++) {
		fake_fork(30, 30);
		fake_switch(30, true);
		fake_rename(30, i ? "second" : "first");
		fake_pass(MS * (1 + i));
		fake_exit(APP);
	}
	bench_interval();
	assert_rows("SELECT comm, run_ns FROM thread_states WHERE tid = 30 ORDER BY comm",
		    "first|1000000; second|2000000");
}

/* HELPER calls exec, and is left running on CPU 1. APP is past its exit hook. */
static void start_exec_in_helper(void)
{
	start();
	fake_begin_exit();
	fake_on_cpu(1);
	fake_take_leaders_id();
}

static void exec_outlives_the_last_switch_of_the_old_leader(void **state)
{
	start_exec_in_helper();
	fake_on_cpu(0);
	fake_finish_exit(0);
	fake_on_cpu(1);
	fake_finish_exec();
	fake_pass(5 * MS);
	bench_interval();
	assert_rows("SELECT run_ns FROM thread_states WHERE tid = 10 AND comm = 'helper'",
		    "5000000");
}

/* As it does when it closes a close-on-exec pipe. Only a target's children are followed. */
static void target_that_wakes_someone_during_exec_stays_a_target(void **state)
{
	start_exec_in_helper();
	fake_enrol(OUTSIDER, SNAG_ROLE_TARGET);
	fake_wake(OUTSIDER);
	fake_finish_exec();
	fake_fork(30, 30);
	fake_pass(5 * MS);
	bench_interval();
	assert_rows("SELECT runqueue_ns FROM thread_states WHERE tid = 30", "5000000");
}

static void outsider_exits_and_helper_forks(void)
{
	fake_exit(APP);
	fake_on_cpu(1);
	fake_fork(30, 30);
}

static void enrolling_a_dying_thread_spares_the_next_tenant_of_its_slot(void **state)
{
	start();
	fake_switch(OUTSIDER, true);
	fake_at_next_barrier(outsider_exits_and_helper_forks);
	fake_enrol(OUTSIDER, SNAG_ROLE_TARGET);
	fake_pass(5 * MS);
	bench_interval();
	assert_rows("SELECT runqueue_ns FROM thread_states WHERE tid = 30", "5000000");
}

static void without_wakers_an_earlier_wakeup_does_not_end_a_sleep(void **state)
{
	start();
	fake_wake_unseen(APP);
	fake_pass(MS);
	sleep_in(futex_wait, FAKE_INTERRUPTIBLE, 0);
	fake_pass(30 * MS);
	fake_wake_unseen(APP);
	resume_after(4 * MS);
	bench_interval();
	assert_rows(STATES, "2|4|30|0|0");
}

static void wait_on_ten_futexes(uint64_t first, int64_t ns)
{
	for (int i = 0; i < 10; i++) {
		sleep_in((struct fake_call){ 202, { first + 4UL * i, 128 } }, FAKE_INTERRUPTIBLE,
			 0);
		resume_after(ns);
	}
	bench_interval();
}

static void reported_entries_stay_free_after_a_billion_switches(void **state)
{
	start();
	wait_on_ten_futexes(0x1000, 50 * MS);
	for (int i = 0; i < 3; i++) {
		fake_skip_switches(APP, 1U << 29);
		fake_pass(MS);
		bench_interval();
	}
	wait_on_ten_futexes(0x2000, MS);
	assert_rows("SELECT count(DISTINCT resource) FROM waits WHERE resource LIKE 'futex 0x2%'",
		    "10");
}

static void exit_into_a_full_ring_is_counted_and_kept(void **state)
{
	start();
	fake_pass(5 * MS);
	fake_fill_ring(true);
	fake_exit(0);
	fake_fill_ring(false);
	fake_pass(50 * MS);
	bench_interval();
	assert_rows(STATES, "6|0|0|0|0");
	assert_rows("SELECT reason, count FROM losses", "ring-full|1");
}

static void limits_on_wakers_and_threads_are_counted(void **state)
{
	start();
	for (int tid = 40; tid < 43; tid++) {
		fake_thread(tid, tid, "client");
		sleep_in(futex_wait, FAKE_INTERRUPTIBLE, tid);
		fake_pass(MS);
		fake_wake(APP);
		resume_after(0);
	}
	for (int tid = 100; tid < 165; tid++)
		fake_fork(APP, tid);
	bench_interval();
	assert_rows("SELECT reason, count FROM losses ORDER BY reason",
		    "thread-table-full|5; waker-limit|1");
	assert_rows("SELECT waker_comm FROM waits WHERE waker_tid = 42", "client");
}

static void heavy_wait_stays_exact_among_countless_light_ones(void **state)
{
	start();
	for (int i = 0; i < 2000; i++) {
		struct fake_call wait = { 202, { i == 1500 ? 0x1000 : 0x8000 + 4UL * i, 128 } };

		sleep_in(wait, FAKE_INTERRUPTIBLE, 0);
		resume_after(i == 1500 ? 300 * MS : MS / 10);
	}
	bench_interval();
	assert_rows("SELECT sum(wait_ns), sum(count), count(*) <= 32 FROM waits",
		    "499900000|2000|1");
	assert_rows("SELECT wait_ns FROM waits WHERE resource = 'futex 0x1000'", "300000000");
}

static void stacked_io_counts_once_for_its_submitter(void **state)
{
	start();
	fake_switch(OUTSIDER, true);
	fake_submit_write(0, 8192, false);
	fake_submit_write(1, 8192, true);
	resume_after(3 * MS);
	fake_complete(1);
	fake_complete(0);
	bench_interval();
	assert_rows("SELECT comm, device, op, sectors, requests, latency_ns FROM block_io",
		    "outsider|4000:0|write|16|1|3000000");
}

static void io_counts_where_every_bio_looks_passed_down(void **state)
{
	start();
	fake_switch(OUTSIDER, true);
	fake_submit_write(0, 8192, true);
	fake_submit_write(1, 8192, true);
	resume_after(3 * MS);
	fake_complete(0);
	fake_complete(1);
	bench_interval();
	assert_rows("SELECT comm, device, op, sectors, requests, latency_ns FROM block_io",
		    "outsider|4000:0|write|32|2|6000000");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		bench_test(wait_ends_at_the_wakeup_and_queueing_begins),
		bench_test(wakeup_before_the_switch_is_no_sleep),
		bench_test(preempted_thread_is_runnable_whatever_its_state),
		bench_test(interrupts_are_not_blamed_on_a_bystander),
		bench_test(loopback_sender_is_the_waker_and_gets_tracked),
		bench_test(sender_is_the_waker_when_ksoftirqd_delivers),
		bench_test(packet_keeps_its_sender_among_those_of_others),
		bench_test(packet_keeps_its_sender_when_another_sender_delivers_it),
		bench_test(packet_of_a_timer_is_not_put_down_to_the_next_sender),
		bench_test(copy_of_a_packet_is_put_down_to_the_only_sender),
		bench_test(no_one_is_named_for_a_copy_among_several_senders),
		bench_test(long_wait_shows_while_open_and_learns_its_waker),
		bench_test(thread_found_asleep_shows_its_wait),
		bench_test(blocking_inside_a_call_is_not_a_wait_on_its_file),
		bench_test(restarted_and_32_bit_calls_are_understood),
		bench_test(reused_id_is_another_thread_and_names_follow),
		bench_test(exec_outlives_the_last_switch_of_the_old_leader),
		bench_test(target_that_wakes_someone_during_exec_stays_a_target),
		bench_test(enrolling_a_dying_thread_spares_the_next_tenant_of_its_slot),
		bench_test(without_wakers_an_earlier_wakeup_does_not_end_a_sleep),
		bench_test(reported_entries_stay_free_after_a_billion_switches),
		bench_test(exit_into_a_full_ring_is_counted_and_kept),
		bench_test(limits_on_wakers_and_threads_are_counted),
		bench_test(heavy_wait_stays_exact_among_countless_light_ones),
		bench_test(stacked_io_counts_once_for_its_submitter),
		bench_test(io_counts_where_every_bio_looks_passed_down),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

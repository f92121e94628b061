# SPDX-License-Identifier: GPL-2.0-or-later
"""Slow periods of timed requests, and where their added time went."""

import random

from ..support.synthetic import SLOW
from ..support.synthetic_requests import SERVICE, UPSTREAM, TimedShop

OWN_CODE = f"shop on {SERVICE}"


class Periods(TimedShop):
    def costing(self, ms):
        thread = self.server(run_ms=lambda tick: 100 * ms(tick))
        self.requests(thread, run=ms)

    def stalled(self, ticks):
        """A loop runs for 400 ms without a break, and 40 requests queue meanwhile."""
        thread = self.loop(run_ms=lambda tick: 100 + 400 * (tick in ticks))
        self.requests(thread, lambda tick: 100 - 40 * (tick in ticks))
        self.requests(thread, lambda tick: 40 * (tick in ticks), queued=200)

    def test_mild_slowdown(self):
        self.costing(lambda tick: 1.5 if tick in SLOW else 1)
        finding = self.assert_finding("cpu-cost", OWN_CODE, ["shop"])
        self.assertAlmostEqual(finding["added_ms"], 0.5, delta=0.01)
        self.assertEqual(self.period()["window"], {"from": 8, "to": 14})

    def test_less_is_no_slowdown(self):
        self.costing(lambda tick: 1.15 if tick in SLOW else 1)
        self.assertEqual(self.assert_status("healthy")["services"][0]["service"], SERVICE)

    def scattered(self, seed, slow_ticks):
        """Background work slows every other interval. In the slow ticks all takes twice as long."""
        self.begin(ticks=60)
        draw = random.Random(seed)
        ms = [(draw.uniform(1, 2) + 1.5 * (tick % 2)) * (2 if tick in slow_ticks else 1)
              for tick in range(60)]
        self.costing(ms.__getitem__)

    def test_lasting_slowdown_that_no_single_interval_shows(self):
        for seed in range(10):
            with self.subTest(seed=seed):
                self.scattered(seed, range(25, 50))
                self.assert_finding("cpu-cost", OWN_CODE, ["shop"])

    def test_scatter_alone_is_no_slowdown(self):
        for seed in range(10):
            with self.subTest(seed=seed):
                self.scattered(seed, ())
                self.assert_status("healthy")

    def test_background_work_is_no_cost_of_fewer_requests(self):
        """A third of the CPU time is spent whatever the load, and the delay has another reason."""
        self.requests(self.loop(run_ms=(150, 100)), count=(100, 50), queued=(0, 5))
        self.assert_status("unexplained")

    def test_drift(self):
        self.costing(lambda tick: 1 + max(tick - 7, 0) / 3)
        self.assertEqual(self.assert_finding("cpu-cost", OWN_CODE, ["shop"])["onset"], "gradual")

    def test_blip_is_no_part_of_a_later_slowdown(self):
        self.costing(lambda tick: 9 if tick in SLOW else 1.5 if tick == 5 else 1)
        self.assertEqual(self.period()["window"], {"from": 8, "to": 14})

    def test_tail_that_leaves_the_median_alone(self):
        thread = self.server()
        self.requests(thread, (100, 99), wait=4)
        self.requests(thread, (0, 1), wait=200)
        self.calls(thread, (4, 5.96))
        self.made.wait(thread, "socket", self.upstream, (400, 596), how="socket", op="read",
                       over_100ms=(0, 1))
        self.assert_finding("service", UPSTREAM, [])
        impact = self.period()["impact"]
        self.assertEqual(impact["before"]["p50_ms"], impact["during"]["p50_ms"])

    def test_single_stall(self):
        self.stalled({11})
        self.assert_finding("cpu-cost", OWN_CODE, ["shop"])
        self.assertEqual(self.period()["window"], {"from": 11, "to": 12})

    def test_stalls_that_recur_are_one_finding(self):
        self.stalled({2, 7, 12, 17})
        self.assertRegex(self.text(), r"\ARequests to \S+ stalled 4 times, about every 5.0 s,")

    def test_slow_clients_that_come_are_no_slowdown(self):
        self.requests(self.server())
        self.requests(self.server(101), (0, 4), wait=240, usual=256)
        self.assert_status("healthy")

    def test_long_polls_on_new_connections_are_no_slowdown(self):
        thread = self.loop()
        self.requests(thread, usual=0)
        self.requests(thread, (0, 30), wait=500, usual=0)
        self.assert_status("healthy")

    def test_connections_that_a_slowdown_makes_clients_open_count(self):
        thread = self.loop(run_ms=(100, 500))
        self.requests(thread, (100, 10), run=(1, 5))
        self.requests(thread, (0, 90), run=5, usual=16)
        self.assertAlmostEqual(self.period()["impact"]["during"]["per_s"], 100)


class Budgets(TimedShop):
    def test_lines(self):
        thread = self.server(run_ms=(100, 300))
        holder = self.made.thread(100, 110, "compactor")
        self.made.wait(thread, "futex", self.futex, (0, 600), waker=holder, op="lock")
        self.requests(thread, run=(1, 3), wait=(0, 6))
        self.assertEqual([(line["kind"], line["resource"], round(line["added_ms"], 2))
                          for line in self.period()["budget"]],
                         [("futex", "futex 0x1000", 6), ("running", None, 2)])
        self.assertEqual([(each["cause"], round(each["added_ms"], 2))
                          for each in self.verdict()["findings"]], [("lock", 6), ("cpu-cost", 2)])

    def test_time_that_no_thread_shows(self):
        self.requests(self.loop(), wait=(0, 20))
        self.assert_status("unexplained")
        self.assertEqual(self.period()["budget"][0]["kind"], "unexplained")

    def test_wait_that_delayed_no_request(self):
        self.requests(self.server())
        self.made.wait(self.server(101), "futex", self.futex, (0, 600), op="lock",
                       waker=self.made.thread(100, 110, "compactor"))
        self.assert_status("healthy")

    def test_more_requests_fill_the_cpu_and_slow_the_upstream_a_little(self):
        loop = self.loop(self.upstream, run_ms=(150, 920), idle_ms=(850, 80))
        self.requests(loop, (30, 250), run=(5, 12), queued=(0, 6), wait=(0.5, 3))
        self.calls(loop, (0.5, 3.3), (30, 250))
        self.assertEqual([finding["cause"] for finding in self.verdict()["findings"]],
                         ["cpu-saturation", "service"])

    def test_more_requests_fill_the_cpu(self):
        self.requests(self.loop(run_ms=(150, 990), idle_ms=(850, 10)), (150, 825), run=(1, 1.2),
                      queued=(0, 20))
        self.assert_finding("cpu-saturation", "a CPU", ["shop"])

    def test_thread_to_which_the_work_is_handed(self):
        loop = self.loop()
        worker = self.made.thread(100, 101, "hasher", run_ms=(100, 600))
        self.made.wait(worker, "futex", self.futex, (900, 400), waker=loop)
        self.requests(loop, wait=(1, 6))
        self.assert_finding("cpu-cost", OWN_CODE, ["hasher"])

    def test_holders_own_session_is_no_part_of_the_budget(self):
        holder, victim = self.server(110, idle_ms=(900, 0)), self.server()
        self.made.wait(holder, "timer", None, (0, 900), 9, how="timer")
        self.requests(holder, (0, 9), run=0, wait=100, usual=256)
        self.made.wait(victim, "futex", self.futex, (0, 200), 9, waker=holder, op="lock")
        self.requests(victim, wait=(0, 2))
        self.assert_finding("lock", "futex 0x1000", ["worker"])
        self.assertAlmostEqual(self.period()["impact"]["during"]["mean_ms"], 3, delta=0.01)

    def test_server_that_was_not_timed_is_not_healthy(self):
        self.server()
        self.assert_status("insufficient-data")

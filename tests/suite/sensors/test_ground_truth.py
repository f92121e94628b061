# SPDX-License-Identifier: GPL-2.0-or-later
"""The sensors against what threads measure themselves, against /proc, and against each other."""

import json
import os
import signal

from ..support.harness import (KERNEL_SENSORS, TOLERANCE, check_time, make_file_system, needs_guest,
                               needs_sensor, repeat_if_noisy, rows, timed, value)
from ..support.self_timed import SCHEDSTAT, SelfTimed

# For each case of the workload: the kind of wait, and how its waker ends it.
WAITS = {
    **dict.fromkeys(["futex", "futex_shared", "futex_bitset", "futex_requeue", "futex_pi",
                     "futex_waitv", "mutex"], ("futex", "futex")),
    **dict.fromkeys(["pipe_read", "pipe_write", "splice_pipe"], ("pipe", "pipe")),
    **dict.fromkeys(["tcp_read", "tcp_write", "tcp_accept", "tcp6_read", "udp_read", "unix_read",
                     "unix_write", "unix_connect", "sendfile", "splice_socket"],
                    ("socket", "socket")),
    "eventfd": ("eventfd", "eventfd"),
    "epoll": ("epoll", "socket"),
    "poll": ("poll", "pipe"),
    "poll_one": ("poll", "socket"),
    "select": ("poll", "pipe"),
    "flock": ("filelock", "unlock"),
    "fcntl": ("filelock", "unlock"),
    "semaphore": ("semaphore", "unlock"),
    "signal": ("signal", "signal"),
    "fault": ("fault", "thread"),
    "child": ("child", "exit"),
    "timer": ("timer", "timer"),
    "aio": ("aio", "timer"),
    "io_uring": ("io_uring", "timer"),
}
# Kernels differ in whether these lack the call.
OPTIONAL = {"futex_waitv", "io_uring", "fault", "fcntl", "tcp6_read"}
SAVES_32_BIT_REGISTERS = [int(part) for part in os.uname().release.split(".")[:2]] >= [4, 4]
PARITY = 0.01


@needs_sensor
@timed
class Waits(SelfTimed):
    def check_wait(self, path, truth):
        name = truth["case"]
        kind, how = WAITS[name]
        # A waiter's start-up may fault in a page from disk.
        found = rows(path, "SELECT resource, waker_tid, how, sum(wait_ns) ns, sum(count) n, comm "
                           "FROM waits WHERE tid = ? AND kind = ? AND (kind != 'fault' OR "
                           "waker_tid) GROUP BY 1, 2, 3 ORDER BY ns DESC", truth["tid"], kind)
        what = f"{name} on {path.stem}: {[tuple(row) for row in found]}"
        self.assertEqual(sum(row["n"] for row in found), truth["rounds"], what)
        for row in found:
            self.assertEqual((row["comm"], row["how"]), (name, how), what)
            self.assertIn(truth["resource"], row["resource"] or "", what)
            if name != "child":
                self.assertEqual(row["waker_tid"], truth["waker_tid"] or None, what)
        return sum(row["ns"] for row in found)

    def check_case(self, files, truth):
        times = [self.check_wait(path, truth) for path in files.values()]
        for path, time in zip(files.values(), times):
            check_time(f"{truth['case']} on {path.stem}", time, truth["asleep_ns"], TOLERANCE)
            check_time(f"{truth['case']} between sensors", time, times[0], PARITY)
            if WAITS[truth["case"]][0] == "futex":
                self.assertEqual(truth["rounds"], value(
                    path, "SELECT sum(count) FROM wakes WHERE tid = ? AND resource LIKE ?",
                    truth["waker_tid"], truth["resource"] + "%"), truth)

    @repeat_if_noisy
    def check_cases(self, workload, cases):
        files, lines = self.record(workload, *cases)
        truths = list(map(json.loads, lines))
        self.assertEqual({truth["case"] for truth in truths}, cases)
        uneven = [truth["case"] for truth in truths
                  if truth["supported"] and truth["sleeps"] != truth["rounds"]]
        self.discard_if(uneven, f"by the kernel's count, {uneven} did not sleep once a call")
        early = [truth["case"] for truth in truths if truth["returned_early"]]
        self.discard_if(early, f"by their own clocks, {early} returned before their wakers acted")
        for truth in truths:
            with self.subTest(truth["case"]):
                if not truth["supported"]:
                    self.assertIn(truth["case"], OPTIONAL)
                    self.skipTest("this kernel lacks it")
                self.check_case(files, truth)
        return files, truths

    def check_unnamed(self, workload, *cases):
        files, lines = self.record(workload, *cases)
        for truth in map(json.loads, lines):
            for path in files.values():
                self.assertIsNone(value(
                    path, "SELECT resource FROM waits WHERE tid = ? AND kind = ?", truth["tid"],
                    WAITS[truth["case"]][0]))

    def check_pipe_ends_and_epoll_members(self, files, truths):
        epoll = next(truth for truth in truths if truth["case"] == "epoll")
        for path in files.values():
            self.assertRegex(value(path, "SELECT resource FROM waits WHERE comm = 'pipe_read' AND "
                                         "kind = 'pipe'"), r"\(waits (\d+) -> waits \1\)$")
            (member,) = rows(path, "SELECT epoll, resource, sum(wait_ns) ns FROM epoll_files "
                                   "GROUP BY 1, 2")
            self.assertEqual(member["epoll"], epoll["resource"])
            self.assertRegex(member["resource"], r"^tcp 127.0.0.1:\d+ <- 127.0.0.1:\d+$")
            self.assertTrue(0 < member["ns"] <= value(
                path, "SELECT sum(wait_ns) FROM waits WHERE kind = 'epoll'"))

    def test_every_kind_of_wait(self):
        self.check_pipe_ends_and_epoll_members(*self.check_cases("waits", set(WAITS)))

    def test_32_bit_waits_are_named_rightly_or_not_at_all(self):
        if SAVES_32_BIT_REGISTERS:
            # glibc makes its semop() through ipc(), which is not decoded.
            self.check_cases("waits32", set(WAITS) - {"semaphore"})
        else:
            self.check_unnamed("waits32", "futex", "tcp_accept", "epoll")


@needs_sensor
class States(SelfTimed):
    @repeat_if_noisy
    def test_states_match_the_lifetime_and_schedstat(self):
        """The recorders have the last CPU, so that the threads wait only for each other."""
        files, lines = self.record("sharers", cpu=0)
        self.assertEqual(len(lines), 3)
        for tid, lifetime_ns, run_ns, queue_ns, _ in (map(int, line.split()) for line in lines):
            for path in files.values():
                total = self.check_rows_fill_the_lifetime(path, tid)
                (found,) = rows(path, "SELECT sum(run_ns), sum(runqueue_ns) FROM thread_states "
                                      "WHERE tid = ?", tid)
                check_time(f"lifetime on {path.stem}", total, lifetime_ns, TOLERANCE)
                check_time(f"run on {path.stem}", found[0], run_ns, SCHEDSTAT)
                check_time(f"run queue on {path.stem}", found[1], queue_ns, SCHEDSTAT)
                self.assertEqual("sharer", value(
                    path, "SELECT holder_comm FROM cpu_waits WHERE tid = ? GROUP BY 1 "
                          "ORDER BY sum(wait_ns) DESC", tid))


@needs_guest
class Disks(SelfTimed):
    def check_direct(self, path, truth):
        (io,) = rows(path, "SELECT device, op, sum(sectors), sum(requests), sum(latency_ns) "
                           "FROM block_io WHERE tid = ? AND device = 'vdb'", truth["tid"])
        self.assertEqual(tuple(io)[:4], ("vdb", "write", truth["sectors"], truth["count"]))
        (wait,) = rows(path, "SELECT kind, waker_tid, state, sum(wait_ns) FROM waits WHERE tid = ? "
                             "AND resource = '/dev/vdb' GROUP BY 1, 2, 3", truth["tid"])
        self.assertEqual(tuple(wait)[:3], ("file", None, "iowait"))
        queued = value(path, "SELECT sum(runqueue_ns) FROM thread_states WHERE tid = ?",
                       truth["tid"])
        check_time("direct writes", wait[3] + queued, truth["waited_ns"], TOLERANCE)
        self.assertGreater(io[4], 0.9 * wait[3])
        return wait[3]

    @repeat_if_noisy
    def test_direct_io(self):
        disk = os.environ["SNAG_SLOW_DISK"]
        # Others' I/O makes each wait long enough to measure, and must not be counted in.
        self.workload("service", "backup", "flood", 10, disk).send_signal(signal.SIGUSR1)
        files, (line,) = self.record("disk_user", "direct", disk)
        self.assertEqual(len(files), len(KERNEL_SENSORS))
        times = [self.check_direct(path, json.loads(line)) for path in files.values()]
        check_time("between sensors", times[-1], times[0], PARITY)

    def check_file(self, path, file, sync, fault):
        def count(tid, condition, *arguments):
            return value(path, f"SELECT total(count) FROM waits WHERE tid = ? AND {condition}",
                         tid, *arguments)

        waits = [tuple(row) for row in rows(
            path, "SELECT tid, kind, op, state, waker_comm, sum(count) FROM waits WHERE tid IN "
                  "(?, ?) GROUP BY 1, 2, 3, 4, 5", sync["tid"], fault["tid"])]
        what = f"{path.stem} has {waits} for {sync} and {fault}"
        # Writing before each sync may sleep too, for the file system's own blocks.
        self.assertGreater(count(sync["tid"], "kind = 'file' AND op = 'sync' AND resource = ?",
                                 str(file)), sync["sleeps"] / 2, what)
        self.assertTrue(rows(path, "SELECT 1 FROM thread_states WHERE comm LIKE 'jbd2/vdb%'"), what)
        self.assertAlmostEqual(count(fault["tid"], "kind = 'fault' AND state = 'iowait'"),
                               fault["sleeps"], delta=0.1 * fault["sleeps"], msg=what)
        self.assertEqual(fault["sectors"], value(
            path, "SELECT sum(sectors) FROM block_io WHERE tid = ? AND device = 'vdb' AND "
                  "op = 'read'", fault["tid"]))

    def test_fsync_and_faults(self):
        """On the slow disk, since the other can answer before a thread has gone to sleep."""
        file = make_file_system(self, os.environ["SNAG_SLOW_DISK"], size="16M") / "data"
        files, lines = self.record("disk_user", "file", file)
        for path in files.values():
            self.check_file(path, file, *map(json.loads, lines))

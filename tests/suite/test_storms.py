# SPDX-License-Identifier: GPL-2.0-or-later
"""Sensors come and go, and their readers die, stall or run out of memory, all under a storm."""

import itertools
import os
import random
import signal
import subprocess
import time
from pathlib import Path

from .staged import await_intervals, wait_until
from .support import BACKENDS, SNAG, end, is_loaded, needs_guest, snag, value
from .wrecks import Wrecks, losses_of, module_users

CYCLES = int(os.environ.get("CYCLES", 1000))
EXTRAS = [[], ["--syscalls"], [], ["--stacks"]]
# For each sensor.
KILLS = 20
READERS = 4
FAULTS = Path("/sys/kernel/debug")


def await_free_module():
    """A modprobe that the reader started may outlive it."""
    wait_until(lambda: not is_loaded() or not module_users(), "the module is free")


@needs_guest
class Storms(Wrecks):
    def setUp(self):
        self.storm = self.workload("storm")
        self.path = self.scratch() / "made.snag"

    def tearDown(self):
        self.assertIsNone(self.storm.poll())

    def record_briefly(self, sensor, *more):
        return ["record", "--backend", sensor, "--force", "-o", self.path, "-p", self.storm.pid,
                "-d", "200ms", *more]

    def check_a_recording(self, sensor, *more):
        done = snag(*self.record_briefly(sensor, *more))
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertTrue(value(self.path, "SELECT count(*) FROM waits WHERE pid = ?",
                              self.storm.pid))
        self.assertFalse(is_loaded())

    def test_cycles_of_load_record_and_unload(self):
        for sensor in BACKENDS:
            began_s = time.monotonic()
            for _, more in zip(range(CYCLES), itertools.cycle(EXTRAS)):
                self.check_a_recording(sensor, *more)
            print(f"# {CYCLES} cycles with {sensor} in {time.monotonic() - began_s:.0f} s",
                  flush=True)

    def test_readers_killed_at_any_point(self):
        generator = random.Random(1)
        for sensor in BACKENDS:
            began_s = time.monotonic()
            self.check_a_recording(sensor)
            life_s = time.monotonic() - began_s
            for _ in range(KILLS):
                reader = self.start(SNAG, *self.record_briefly(sensor), stderr=subprocess.PIPE)
                time.sleep(generator.uniform(0, life_s))
                end(reader)
                await_free_module()
            self.check_a_recording(sensor)

    def test_several_readers_of_which_one_stops_reading(self):
        target = self.workload("crowd", "threads", 2, 2)
        for sensor in BACKENDS:
            files = {i: self.scratch() / f"{sensor}.snag" for i in range(READERS)}
            readers = [self.recorder(sensor, path, target, "-p", self.storm.pid, "-i", "250ms")
                       for path in files.values()]
            readers[0].send_signal(signal.SIGSTOP)
            await_intervals({i: files[i] for i in range(1, READERS)}, 40)
            readers[0].send_signal(signal.SIGCONT)
            await_intervals(files, 2)
            for reader, path in zip(readers, files.values()):
                self.finish(reader)
                self.assert_whole(path)
                self.assertEqual(self.assert_conserved(path, target.pid), 5)
            print(f"# the stopped {sensor} reader lost {losses_of(files[0])}", flush=True)

    def test_failed_allocations(self):
        if not (FAULTS / "failslab").exists():
            self.skipTest("this kernel cannot inject faults")
        for allocator in FAULTS / "failslab", FAULTS / "fail_page_alloc":
            for name, setting in (("task-filter", 1), ("ignore-gfp-wait", 0), ("verbose", 0),
                                  ("probability", 100)):
                self.set_for_now(allocator / name, setting)
        generator, statuses = random.Random(1), set()
        for sensor, _ in itertools.product(BACKENDS, range(KILLS)):
            for allocator in FAULTS / "failslab", FAULTS / "fail_page_alloc":
                (allocator / "times").write_text("-1")
                (allocator / "interval").write_text(str(int(2 ** generator.uniform(8, 14))))
            statuses.add(snag(*self.record_briefly(sensor), preexec_fn=lambda: Path(
                "/proc/self/make-it-fail").write_text("1")).returncode)
            await_free_module()
        print(f"# it ended with {statuses}", flush=True)
        self.assertIn(1, statuses)
        for sensor in BACKENDS:
            self.check_a_recording(sensor)

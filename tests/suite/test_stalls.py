# SPDX-License-Identifier: GPL-2.0-or-later
"""Nothing can be written for a while, and the recording goes on."""

import contextlib
import fcntl
import os
import time

from .staged import await_intervals
from .support import BACKENDS, PATIENCE_S, make_file_system, needs_guest, needs_sensor, value
from .watching import Watching, monotonic_span, recordings_in
from .wrecks import Wrecks, losses_of, peak_mb

FIFREEZE, FITHAW = 0xc0045877, 0xc0045878
STALL_S = 10
INTERVAL_S = 0.5
# What may wait for the disk before intervals run together, and the recorder's own needs.
FULL_MB, OWN_MB = 32, 64
LONGEST = "SELECT max(end_ns - start_ns) / 1e9 FROM ticks"


@contextlib.contextmanager
def frozen(mount):
    fd = os.open(mount, os.O_RDONLY)
    fcntl.ioctl(fd, FIFREEZE, 0)
    try:
        yield
    finally:
        fcntl.ioctl(fd, FITHAW, 0)
        os.close(fd)


def await_rest(recorder):
    """Until it has grown by most of what may wait for the disk, and then no further."""
    full_mb, deadline = peak_mb(recorder) + 0.75 * FULL_MB, time.monotonic() + 3 * PATIENCE_S
    before_mb = 0
    while (now_mb := peak_mb(recorder)) < full_mb or now_mb > before_mb + 0.25:
        assert time.monotonic() < deadline, f"the recorder's memory does not rest at {now_mb} MB"
        before_mb = now_mb
        time.sleep(8 * INTERVAL_S)


@needs_guest
class Frozen(Wrecks, Watching):
    def setUp(self):
        self.mount = make_file_system(self, os.environ["SNAG_DISK"])
        self.target = self.workload("crowd", "connections", 50)

    def check(self, what, paths):
        longest_s = max(value(path, LONGEST) or 0 for path in paths)
        print(f"# {what}, frozen for {STALL_S} s: the longest interval took {longest_s:.2f} s")
        self.assertLess(longest_s, STALL_S / 3)
        for path in paths:
            self.assert_whole(path)
            self.assertNotIn("ring-full", losses_of(path))

    def test_record(self):
        files = {sensor: self.mount / f"{sensor}.snag" for sensor in BACKENDS}
        recorders = [self.recorder(sensor, path, self.target, "-i", INTERVAL_S)
                     for sensor, path in files.items()]
        await_intervals(files, 1)
        with frozen(self.mount):
            time.sleep(STALL_S)
        for recorder in recorders:
            self.finish(recorder)
        self.check("record", files.values())
        for path in files.values():
            self.assertGreater(value(path, "SELECT max(end_ns) / 1e9 FROM ticks"), STALL_S)

    def test_watch_puts_off_its_rotation_and_its_chores(self):
        directory = self.mount / "watch"
        watcher = self.watch(directory, "-p", self.target.pid, "-i", INTERVAL_S, "--rotate", "6s",
                             "--every", "6s", "--metrics", self.mount / "snag.prom")
        await_intervals({"first": recordings_in(directory)[0]}, 3)
        with frozen(self.mount):
            time.sleep(STALL_S)
        self.await_files(directory, 1)
        self.stop(watcher)
        paths = [path for path in recordings_in(directory) if monotonic_span(path)]
        self.check("watch", paths)


@needs_sensor
class Held(Wrecks):
    """To the recorder, a reader that never lets go is like a disk that never answers."""

    def test_intervals_run_together_once_memory_is_full(self):
        path = self.scratch() / "made.snag"
        target = self.workload("crowd", "threads", 0, 3000)
        recorder = self.recorder(BACKENDS[0], path, target, "-i", INTERVAL_S)
        await_intervals({"first": path}, 1)
        reader = self.start("sqlite3", "-cmd", ".timeout 10000", path)
        print("BEGIN; SELECT count(*) FROM ticks;", file=reader.stdin, flush=True)
        reader.stdout.readline()
        await_rest(recorder)
        held_mb = peak_mb(recorder)
        reader.communicate()
        self.finish(recorder)
        print(f"# held: {held_mb:.0f} MB at the peak, losses {losses_of(path)}")
        self.assertLess(held_mb, FULL_MB + OWN_MB)
        self.assertGreater(losses_of(path)["output-stalled"], 0)
        self.assertGreater(value(path, LONGEST), 1.5 * INTERVAL_S)
        self.assert_whole(path)
        self.assertEqual(self.assert_conserved(path, target.pid), 3001)

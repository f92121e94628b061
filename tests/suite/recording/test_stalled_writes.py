# SPDX-License-Identifier: GPL-2.0-or-later
"""Nothing can be written for a while, and the recording goes on."""

import contextlib
import fcntl
import os
import time
from pathlib import Path
from types import SimpleNamespace

from ..support.harness import KERNEL_SENSORS, PATIENCE_S, needs_guest, needs_sensor, shell, value
from ..support.recorders import RecorderCase, losses_of, peak_mb, recorded_until_s, writer_of
from ..support.waiting import await_intervals, wait_until
from ..support.watching import Watching, monotonic_span, recordings_in

FIFREEZE, FITHAW = 0xc0045877, 0xc0045878
STALL_S = 10
INTERVAL_S = 0.5
# What may wait for the disk before intervals run together, and the recorder's own needs.
FULL_MB, OWN_MB = 32, 64
# Over so long, the processes that come and go would take several times so much.
CHURN_S, CHURN_MB = 20, 0.2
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


def await_rest(recorder, queue_mb):
    """Until it grows no further. The peak is reset, since loading BPF would hide a small queue."""
    Path(f"/proc/{recorder.pid}/clear_refs").write_text("5")
    deadline = time.monotonic() + 5 * PATIENCE_S
    before_mb = 0
    while True:
        time.sleep(CHURN_S)
        assert recorder.poll() is None, "the recorder has stopped"
        now_mb = peak_mb(recorder)
        print(f"# the recorder has {now_mb:.1f} MB", flush=True)
        assert now_mb < queue_mb + OWN_MB and time.monotonic() < deadline, now_mb
        if now_mb < before_mb + CHURN_MB:
            return
        before_mb = now_mb


class Backlog(RecorderCase):
    def start_targets(self, threads, per_s):
        """Steady threads, and processes and connections that come and go. Gives the flags."""
        self.steady, self.threads = self.workload("many", "threads", 0, threads), threads + 1
        others = (self.workload("many", kind, per_s) for kind in ("processes", "connections"))
        return "-p", ",".join(str(each.pid) for each in others)

    def check_long_stall(self, recorder, path, stall, queue_mb):
        await_intervals({"before": path}, 1)
        with stall:
            await_rest(recorder, queue_mb)
            writer_mb = peak_mb(SimpleNamespace(pid=writer_of(recorder)))
        thawed_s = time.monotonic()
        wait_until(lambda: recorded_until_s(path) > thawed_s, "the stall is written")
        peak = peak_mb(recorder) + writer_mb
        self.finish(recorder)
        losses = losses_of(path)
        print(f"# {peak:.0f} MB at the peak, losses {losses}", flush=True)
        self.assertLess(peak, queue_mb + OWN_MB)
        self.assertGreater(losses["output-stalled"], 0)
        self.assertGreater(losses["output-full"], 0)
        self.assert_one_file(path)
        self.assert_whole(path)
        self.assertEqual(self.assert_conserved(path, self.steady.pid), self.threads)
        # No process that exited during the stall is taken to live through it.
        self.assertLess(value(path, "SELECT count(DISTINCT pid) FROM thread_states WHERE "
                                    f"run_ns + runqueue_ns + sleep_ns + block_ns > {CHURN_S}e9"),
                        10)


@needs_guest
class Frozen(Backlog, Watching):
    def setUp(self):
        self.mount, disk = self.scratch(), os.environ["SNAG_DISK"]
        shell(f"mke2fs -qF -t ext4 -b 4096 -E nodiscard {disk} && mount {disk} {self.mount}")
        self.addCleanup(shell, f"umount {self.mount}")
        self.target = self.workload("many", "connections", 50)

    def check(self, what, paths):
        longest_s = max(value(path, LONGEST) or 0 for path in paths)
        print(f"# {what}, frozen for {STALL_S} s: the longest interval took {longest_s:.2f} s")
        self.assertLess(longest_s, STALL_S / 3)
        for path in paths:
            self.assert_whole(path)
            self.assertNotIn("ring-full", losses_of(path))

    def test_record(self):
        files = {sensor: self.mount / f"{sensor}.snag" for sensor in KERNEL_SENSORS}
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

    def test_watch_rotates_and_puts_off_its_chores(self):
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

    def test_memory_is_bounded_however_long_it_lasts(self):
        """An emulated guest would take long to queue 32 MB. Under this cap, 1 MB is the most."""
        churn = self.start_targets(200, 40)
        for sensor in KERNEL_SENSORS:
            watcher = self.watch(self.mount / sensor, "--backend", sensor, "-p", self.steady.pid,
                                 *churn, "-i", "250ms", "--max-size", "8M", "--every", "1h")
            (path,) = recordings_in(self.mount / sensor)
            self.check_long_stall(watcher, path, frozen(self.mount), 1)


@needs_sensor
class Held(Backlog):
    """To the recorder, a program that keeps the write lock is like a disk that never answers."""

    @contextlib.contextmanager
    def locked(self, path):
        holder = self.hold(path, "BEGIN IMMEDIATE")
        yield
        holder.communicate()

    def test_memory_is_bounded_however_long_it_lasts(self):
        path = self.scratch() / "made.snag"
        churn = self.start_targets(3000, 1000)
        recorder = self.recorder(KERNEL_SENSORS[0], path, self.steady, *churn, "-i", "100ms")
        self.check_long_stall(recorder, path, self.locked(path), FULL_MB)

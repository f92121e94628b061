# SPDX-License-Identifier: GPL-2.0-or-later
"""The recorder is killed or runs out of room, and its target notices nothing."""

import os
import random
import shutil
import subprocess
import time

from .staged import await_intervals, wait_until
from .support import (BACKENDS, PATIENCE_S, Disturbed, end, make_file_system, measured, needs_guest,
                      needs_sensor, shell, value)
from .wrecks import Wrecks, recorded_until_s

INTERVAL_S = 0.25
# Takes note of any signal that can be caught. Its parent hears of the others.
LISTENER = """import signal, sys
signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
print(flush=True)
sys.stdin.read()
print(signal.sigpending())"""


class Kills(Wrecks):
    @measured
    def check_loss(self, sensor, delay_s):
        path = self.scratch() / "made.snag"
        recorder = self.recorder(sensor, path, self.workload("crowd", "threads", 0, 20), "-i",
                                 INTERVAL_S)
        await_intervals({sensor: path}, 1)
        time.sleep(delay_s)
        killed_s = time.monotonic()
        end(recorder)
        self.assert_whole(path)
        lost = (killed_s - recorded_until_s(path)) / INTERVAL_S
        print(f"# SIGKILL lost {lost:.2f} intervals with {sensor}", flush=True)
        if lost > 2:
            raise Disturbed(f"{lost} intervals were lost")

    def test_at_most_two_intervals_are_lost(self):
        generator = random.Random(1)
        for sensor in [each for each in BACKENDS if each != "kmod"] + ["proc"]:
            self.check_loss(sensor, generator.uniform(0, 2 * INTERVAL_S))

    def test_a_commit_that_was_cut_off_is_undone(self):
        """The file has a torn page and two more at its end, and the journal is still there."""
        path, wreck = self.scratch() / "made.snag", self.scratch() / "wreck.snag"
        recorder = self.recorder("proc", path, self.start("cat"), "-i", "50ms")
        await_intervals({"proc": path}, 1)
        reader = self.start("sqlite3", "-cmd", ".timeout 10000", path)
        print("BEGIN; SELECT count(*) FROM ticks;", file=reader.stdin, flush=True)
        intervals, journal = int(reader.stdout.readline()), path.with_name("made.snag-journal")
        # The recorder keeps new readers out once the journal is complete.
        wait_until(lambda: subprocess.run(["sqlite3", path, "PRAGMA schema_version"],
                                          capture_output=True).returncode, "a commit is waiting")
        shutil.copy(journal, wreck.with_name("wreck.snag-journal"))
        before = path.read_bytes()
        end(recorder)
        wreck.write_bytes(before[:100].ljust(4096, b"\xff") + before[4096:] + bytes(8192))
        self.assert_whole(wreck)
        self.assertEqual(wreck.read_bytes(), before)
        self.assertEqual(value(wreck, "SELECT count(*) FROM ticks"), intervals)


class FullDisk(Wrecks):
    def check_end(self, recorder, path, cause):
        _, said = recorder.communicate(timeout=PATIENCE_S)
        self.assertEqual(recorder.returncode, 1)
        self.assertIn(f"snag: cannot write {path}: {cause}; it holds what came before", said)
        self.assertFalse(path.with_name(f"{path.name}-journal").exists())
        self.assert_whole(path)
        self.assertGreater(recorded_until_s(path), 0)

    def test_a_limit_on_the_files_size(self):
        path = self.scratch() / "made.snag"
        recorder = self.recorder("proc", path, self.workload("crowd", "threads", 0, 100), "-i",
                                 "20ms", prefix=["prlimit", "--fsize=170000"])
        self.check_end(recorder, path, "File too large")

    @needs_guest
    def test_a_file_system_that_fills_up(self):
        mount = make_file_system(self, os.environ["SNAG_DISK"])
        path = mount / "made.snag"
        recorder = self.recorder("proc", path, self.workload("crowd", "threads", 0, 20), "-i",
                                 "100ms")
        await_intervals({"proc": path}, 2)
        shell(f"cat /dev/zero >{mount}/filler 2>/dev/null || true")
        self.check_end(recorder, path, "No space left on device")


@needs_sensor
class Target(Wrecks):
    def test_it_is_never_stopped_or_signalled(self):
        target = self.start("python3", "-c", LISTENER)
        target.stdout.readline()
        for sensor in *BACKENDS, "proc":
            for finish in end, self.finish:
                path = self.scratch() / "made.snag"
                recorder = self.recorder(sensor, path, target, "-i", "50ms", "--syscalls")
                await_intervals({sensor: path}, 1)
                with open(f"/proc/{target.pid}/status") as status:
                    self.assertIn("TracerPid:\t0\n", status.read())
                finish(recorder)
        changes = os.WEXITED | os.WSTOPPED | os.WCONTINUED | os.WNOHANG | os.WNOWAIT
        self.assertIsNone(os.waitid(os.P_PID, target.pid, changes))
        self.assertEqual(target.communicate("")[0], "set()\n")

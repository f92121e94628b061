# SPDX-License-Identifier: GPL-2.0-or-later
"""--call against what a workload counts and times itself."""

import json
import subprocess
from pathlib import Path

from .staged import Staged, tuples, wait_until
from .support import (BACKENDS, PATIENCE_S, SNAG, WORKLOADS, Case, check_time, end, measured,
                      needs_sensor, snag, snag_json)

CALLS = [f"--call=probed:{name}" for name in (
    "sized:arg1", "recurse", "jump_out", "catch_jump", "leave_thread", "nap", "tail_caller")]
PROBED = WORKLOADS / "probed"


def counts_in(path):
    return dict(tuples(path, "SELECT name, sum(count) FROM calls WHERE layer = 'user' GROUP BY 1"))


def breakpoints_in(pid):
    """How many bytes of its program's code differ from the file's."""
    line = next(line for line in Path(f"/proc/{pid}/maps").read_text().splitlines() if "r-x" in line)
    start, stop, offset = (int(each, 16) for each in line.replace("-", " ", 1).split()[:4]
                           if each != "r-xp")
    with open(f"/proc/{pid}/mem", "rb") as memory:
        memory.seek(start)
        return sum(map(int.__ne__, memory.read(stop - start), PROBED.read_bytes()[offset:]))


@needs_sensor
class Probed(Staged):
    """A return probe crashes the traced program: here no return address is touched."""

    def stage(self):
        target, bystander = self.workload("probed"), self.workload("probed")
        with self.recording(*CALLS, "--call=probed:absent", "-i", "100ms", "-p",
                            f"{target.pid},{self.start('cat').pid}") as self.files:
            self.breakpoints = breakpoints_in(target.pid), breakpoints_in(bystander.pid)
            bystander.communicate("\n", timeout=PATIENCE_S)
            self.truth = json.loads(target.communicate("\n", timeout=PATIENCE_S)[0])
            self.status = target.returncode

    def test_counts_are_exact_through_recursion_jumps_and_exits(self):
        self.assertEqual(self.scene.status, 0)
        for path in self.each_file():
            self.assertEqual(counts_in(path), self.scene.truth["counts"], path.stem)
            self.assertEqual(tuples(path, "SELECT * FROM losses"), [])

    def test_sizes_are_exact_for_each_thread(self):
        for path in self.each_file():
            self.assertEqual(
                [(row["name"], 2 * row["size_bytes"]) for row in snag_json("show", "calls", path)
                 if row["size_bytes"] is not None], [("sized", self.scene.truth["bytes"])] * 2)

    def test_a_call_that_never_returns_has_no_time(self):
        for path in self.each_file():
            self.assertEqual(tuples(path, "SELECT name FROM calls GROUP BY 1 HAVING sum(total_ns) = 0"),
                             [("jump_out",), ("leave_thread",)])

    def test_only_the_target_is_probed(self):
        self.assertEqual([bool(count) for count in self.scene.breakpoints], [True, False])

    def test_what_was_not_found_is_said(self):
        for path in self.each_file():
            self.assertEqual(tuples(path, "SELECT value FROM meta WHERE key = 'not_probed'"),
                             [("absent",)])


@needs_sensor
class Live(Case):
    @measured
    def test_times_and_their_histogram(self):
        target = self.workload("probed")
        with self.recording(*CALLS[-2:], "-p", f"{target.pid},{self.start('cat').pid}") as files:
            truth = json.loads(target.communicate("\n", timeout=PATIENCE_S)[0])
        for path in files.values():
            for name, seconds in truth["seconds"].items():
                (found, slow), = tuples(path, "SELECT sum(total_ns) / 1e9, sum(over_10ms) FROM calls "
                                              "WHERE name = ?", name)
                self.assertEqual(slow, truth["counts"][name])
                check_time(f"{name} on {path.stem}", found, seconds, 0.05)

    def test_a_command_is_probed_from_its_first_instruction(self):
        for sensor in BACKENDS:
            if sensor == "bpf" and b"bpf_get_attach_cookie" not in Path(
                    "/sys/kernel/btf/vmlinux").read_bytes():
                with self.subTest(sensor):
                    self.skipTest("without cookies, BPF probes only what is mapped")
                continue
            path = self.scratch() / "made.snag"
            done = snag("record", "--backend", sensor, *CALLS[:2], "-o", path, "--", PROBED, "now")
            truth = json.loads(done.stdout)["counts"]
            self.assertEqual(counts_in(path), {name: truth[name] for name in ("sized", "recurse")})

    def test_no_probe_outlives_a_recorder_that_is_killed(self):
        target = self.workload("probed")
        for sensor in BACKENDS:
            recorder = self.start(SNAG, "record", "--backend", sensor, CALLS[0], "-p", target.pid, "-o",
                                  self.scratch() / "made.snag", stderr=subprocess.PIPE)
            self.await_recording(recorder)
            self.assertTrue(breakpoints_in(target.pid))
            end(recorder)
            wait_until(lambda: not breakpoints_in(target.pid), "the probes are gone")
            # This unloads a module that the killed one has left.
            snag("diagnose", "--backend", sensor, "-p", target.pid, "-d", "10ms")


class Usage(Case):
    def test_what_is_no_function_or_operator(self):
        for flag, text in (("--call", "write"), ("--call", "libc:"), ("--call", "libc:write:arg6"),
                           ("--call", "lib:at::mm"), ("--op", "mm,"), ("--op", "a b")):
            self.assert_refused(snag("diagnose", flag, text, "--", "true"), 2, "is not a")
        self.assert_refused(snag("diagnose", "--op", ",".join(["mm"] * 101), "--", "true"), 2, "100")

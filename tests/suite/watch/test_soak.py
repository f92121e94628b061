# SPDX-License-Identifier: GPL-2.0-or-later
"""Twenty minutes of fast rotation, with processes and connections coming and going. In a guest."""

import os
import signal
import sqlite3
import time
from pathlib import Path

from ..support.harness import KERNEL_SENSORS, needs_guest
from ..support.live_services import LiveServices
from ..support.recorders import RecorderCase
from ..support.watching import Watching, incidents_in, monotonic_span, recordings_in

SOAK_S = int(os.environ.get("SNAG_SOAK_S", 1230))
CAP_BYTES = 6 << 20
FAULT_EVERY_S = 200
FAULT_S = 6
MEMORY_SLACK_KB = 512
# For the processes that come and go. A leak with each file, process or incident would be more.
OPEN_FILES_SLACK = 2
KHUGEPAGED_SLEEP = "/sys/kernel/mm/transparent_hugepage/khugepaged/scan_sleep_millisecs"


class Observations:
    def __init__(self, directory, watcher):
        self.directory, self.watcher = directory, watcher
        self.spans, self.most_bytes, self.memory_kb, self.files_open = {}, 0, [], []

    def look(self):
        self.most_bytes = max(self.most_bytes, sum(map(size_of, self.directory.iterdir())))
        for path in recordings_in(self.directory)[:-2]:
            if path not in self.spans:
                try:
                    self.spans[path] = monotonic_span(path)
                except sqlite3.OperationalError:
                    pass
        status = Path(f"/proc/{self.watcher.pid}/status").read_text()
        self.memory_kb.append(int(status.split("VmRSS:")[1].split()[0]))
        self.files_open.append(len(os.listdir(f"/proc/{self.watcher.pid}/fd")))


def size_of(path):
    try:
        return path.stat().st_size
    except FileNotFoundError:
        return 0


def median_of_quarter(values, quarter):
    part = values[len(values) * quarter // 4:len(values) * (quarter + 1) // 4]
    return sorted(part)[len(part) // 2]


@needs_guest
class Soak(Watching, LiveServices, RecorderCase):
    def keep_off_the_services_cpu(self):
        """Under emulation, this test or khugepaged would slow the service down, for real."""
        self.set_for_now(KHUGEPAGED_SLEEP, 2 * SOAK_S * 1000)
        cpus = os.sched_getaffinity(0)
        self.addCleanup(os.sched_setaffinity, 0, cpus)
        os.sched_setaffinity(0, {max(cpus)})

    def test_disk_and_memory_stay_level_and_no_interval_is_lost(self):
        scenario = self.lock()
        self.keep_off_the_services_cpu()
        # These are targets too, and would otherwise queue for the CPU that the watchers share.
        churn = self.start("chrt", "--fifo", "1", "sh", "-c", "while sleep 0.5 | cat; do :; done")
        observed = {}
        for sensor in KERNEL_SENSORS:
            directory = self.scratch()
            observed[sensor] = Observations(directory, self.watch(
                directory, "--backend", sensor, "-p", f"{scenario.target.pid},{churn.pid}",
                "--rotate", "2", "--max-size", CAP_BYTES, "--every", "10", "--history", "30",
                "--margin", "5"))
        began, is_slow, self.faults = time.monotonic(), False, []
        while (age := time.monotonic() - began) < SOAK_S:
            if is_slow != (0 <= age % FAULT_EVERY_S - FAULT_EVERY_S // 2 < FAULT_S):
                is_slow = not is_slow
                self.faults += [time.time()] * is_slow
                scenario.troublemaker.send_signal(signal.SIGUSR1)
            for seen in observed.values():
                seen.look()
            time.sleep(0.25)
        for seen in observed.values():
            self.stop(seen.watcher)
        for sensor, seen in observed.items():
            with self.subTest(sensor):
                self.check(sensor, seen)

    def check(self, sensor, seen):
        spans = sorted(seen.spans.values())
        memory = [median_of_quarter(seen.memory_kb, quarter) for quarter in range(4)]
        causes = [each["cause"] for each in incidents_in(seen.directory)]
        print(f"# {sensor}: {len(spans)} files, {sum(span[2] for span in spans)} intervals, "
              f"at most {seen.most_bytes} of {CAP_BYTES} bytes, kB by quarter {memory}, "
              f"incidents {causes}")
        for incident in incidents_in(seen.directory):
            print(f"# {incident['from']}: {incident['summary']}")
        self.assertEqual([span[1] for span in spans[:-1]], [span[0] for span in spans[1:]])
        self.assertGreater(spans[-1][1] - spans[0][0], (SOAK_S - 15) * 10**9)
        self.assertLessEqual(seen.most_bytes, CAP_BYTES)
        self.assertLessEqual(memory[3], memory[1] + MEMORY_SLACK_KB)
        self.assertLessEqual(median_of_quarter(seen.files_open, 3),
                             median_of_quarter(seen.files_open, 1) + OPEN_FILES_SLACK)
        self.assertEqual(causes, ["lock"] * len(self.faults))
        for incident, began in zip(incidents_in(seen.directory), self.faults):
            self.assertAlmostEqual(incident["from_epoch"], began, delta=FAULT_S)

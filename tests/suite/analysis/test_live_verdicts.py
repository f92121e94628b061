# SPDX-License-Identifier: GPL-2.0-or-later
"""Each cause with its culprit, and silence when nothing is wrong, on every sensor."""

from ..support.harness import needs_guest, repeat_if_noisy, snag_json, timed, value
from ..support.live_services import INTERVAL, SENSORS, LiveServices
from ..support.requests import counts_data_segments
from ..support.waiting import await_intervals


@timed
class Verdicts(LiveServices):
    @repeat_if_noisy
    def check(self, make_scenario):
        scenario = make_scenario()
        with self.recording("-p", scenario.target.pid, *INTERVAL, sensors=SENSORS) as files:
            self.play(scenario)
        for sensor, path in files.items():
            self.check_verdict(snag_json("diagnose", path), scenario, sensor)

    @needs_guest
    def test_cpu_contention(self):
        self.check(self.cpu)

    @needs_guest
    def test_disk(self):
        self.check(self.disk)

    @needs_guest
    @repeat_if_noisy
    def test_quota_of_a_parent_cgroup(self):
        self.check_quota()

    def test_lock(self):
        self.check(self.lock)

    def test_service(self):
        self.check(self.service)

    @repeat_if_noisy
    def test_healthy_service_with_a_large_idle_pool(self):
        server = self.server("shop", "lock", idle_threads=500)
        with self.recording("-p", server.pid, *INTERVAL, sensors=SENSORS) as files:
            self.load(server)
            await_intervals(files, 10)
        for sensor, path in files.items():
            self.assertEqual(500, value(path, "SELECT count(DISTINCT tid) FROM waits "
                                              "WHERE comm = 'idler' AND kind = 'futex'"))
            verdict = snag_json("diagnose", path)
            is_timed = sensor != "proc" or counts_data_segments()
            self.assertEqual((verdict["status"], verdict["findings"]),
                             ("healthy" if is_timed else "insufficient-data", []), verdict)

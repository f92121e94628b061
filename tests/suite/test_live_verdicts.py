# SPDX-License-Identifier: GPL-2.0-or-later
"""Each cause with its culprit, and silence when nothing is wrong, on every sensor."""

import time

from .scenarios import CALM_S, INTERVAL, Stage
from .support import Disturbed, measured, needs_guest, needs_sensor, snag_json, value


@needs_sensor
class Verdicts(Stage):
    @measured
    def check(self, make_scenario):
        scenario = make_scenario()
        with self.recording("-p", scenario.target.pid, *INTERVAL) as files:
            self.play(scenario)
        for path in files.values():
            self.check_verdict(snag_json("diagnose", path), scenario)

    @needs_guest
    def test_cpu_contention(self):
        self.check(self.cpu)

    @needs_guest
    def test_disk(self):
        self.check(self.disk)

    def test_lock(self):
        self.check(self.lock)

    def test_service(self):
        self.check(self.service)

    @measured
    def test_healthy_service_with_a_large_idle_pool(self):
        server = self.server("shop", "lock", idle_threads=500)
        self.load(server)
        with self.recording("-p", server.pid, *INTERVAL) as files:
            time.sleep(2 * CALM_S)
        for path in files.values():
            self.assertEqual(500, value(path, "SELECT count(DISTINCT tid) FROM waits "
                                              "WHERE comm = 'idler' AND kind = 'futex'"))
            verdict = snag_json("diagnose", path)
            if (verdict["status"], verdict["findings"]) != ("healthy", []):
                raise Disturbed(f"expected no finding, not {verdict}")

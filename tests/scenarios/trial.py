# SPDX-License-Identifier: GPL-2.0-or-later
"""One run: calm, a fault or a harmless change, and recovery."""

import shutil
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from .application import Application, Scenario
from .faults import FAULT_S
from .recorders import recording
from .truth import Measured, Truth, recording_path

CALM_S = 5
RECOVERY_S = 2


@dataclass(frozen=True)
class Moment:
    wall_s: float
    server_cpu_s: float


def _now(app: Application) -> Moment:
    return Moment(time.time(), app.cgroup.cpu_s())


def _measure(app: Application, start: Moment, stop: Moment) -> Measured:
    return Measured(app.load.latency_ms(start.wall_s, stop.wall_s),
                    app.load.throughput(start.wall_s, stop.wall_s),
                    (stop.server_cpu_s - start.server_cpu_s) / (stop.wall_s - start.wall_s))


def carry_out(app: Application, scenario: Scenario, run: int, sensors: list[str],
              out: Path) -> Truth:
    # Recordings grow in memory, so that they put no load on any disk.
    with tempfile.TemporaryDirectory() as scratch:
        files = {sensor: recording_path(Path(scratch), scenario.name, run, sensor)
                 for sensor in sensors}
        with scenario.setting(), recording(files, "--cgroup", app.cgroup.path, *scenario.flags):
            calm = _now(app)
            time.sleep(CALM_S)
            before = _measure(app, calm, _now(app))
            with scenario.change() as expected:
                start = _now(app)
                time.sleep(FAULT_S)
                server_pids = app.cgroup.pids()
            end = _now(app)
            if expected:
                time.sleep(RECOVERY_S)
        app.load.check()
        for path in files.values():
            shutil.copy(path, out)
    truth = Truth(scenario.name, run, sensors, expected, server_pids, start.wall_s, end.wall_s,
                  before, _measure(app, start, end))
    truth.save(out)
    return truth

# SPDX-License-Identifier: GPL-2.0-or-later
"""The guest's side: start one application, and carry out its runs.

    python3 -m scenarios.guest APPLICATION SENSOR[,SENSOR] SCENARIO.RUN...
"""

import os
import sys
import time
from pathlib import Path

from . import catalogue, trial
from .system import CLIENT_CPU, CLIENT_NICE, ScenarioError, shell
from .truth import Measured


def _figures(period: Measured) -> str:
    latency = "-" if period.latency_ms is None else f"{period.latency_ms:.1f}"
    return f"{latency} ms, {period.per_s:.0f}/s, CPU {period.server_cpu:.0%}"


def main(name: str, sensor_list: str, *runs: str) -> int:
    began = time.monotonic()
    os.sched_setaffinity(0, {CLIENT_CPU})
    os.setpriority(os.PRIO_PROCESS, 0, CLIENT_NICE)
    # Within an automatic group, a neighbour's nice value would count for nothing against a server.
    shell("sysctl --ignore kernel.sched_autogroup_enabled=0")
    app, sensors = catalogue.APPLICATIONS[name], sensor_list.split(",")
    if "kmod" in sensors:
        shell("modprobe snag")
    app.bring_up()
    print(f"{name}: ready in {time.monotonic() - began:.0f} s", flush=True)
    status = 0
    for run in runs:
        began = time.monotonic()
        scenario, _, number = run.partition(".")
        try:
            truth = trial.carry_out(app, catalogue.scenarios_of(app)[scenario], int(number),
                                    sensors, Path(os.environ["OUT"]))
            outcome = f"{_figures(truth.before)} -> {_figures(truth.during)}"
        except (ScenarioError, OSError) as error:
            status, outcome = 1, f"FAILED: {error}"
        print(f"{run}: {outcome} ({time.monotonic() - began:.0f} s)", flush=True)
    return status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

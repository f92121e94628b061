# SPDX-License-Identifier: GPL-2.0-or-later
"""The host's side of recording: one guest for each application."""

import subprocess
from pathlib import Path

from . import programs
from .catalogue import Run
from .storage import DISK_IOPS, DISK_MB
from .system import CHECKOUT

PACKAGES = ("iproute2", "dmsetup", "lvm2", "xfsprogs", "nfs-kernel-server", "mariadb-server-core",
            "mariadb-client-core", "sysbench", "postgresql-15", "nginx", "openjdk-17-jre-headless")
# Several times what they take on an idle host.
SET_UP_TIMEOUT_S = 300
RUN_TIMEOUT_S = 60
# Lists the runs that were asked for, so that one that failed cannot go unnoticed.
PLAN_FILE = "planned.txt"


def _in_guest(kernel: str, app: str, runs: list[str], sensors: list[str], out: Path) -> bool:
    command = [CHECKOUT / "tests/rig/run", "--kernel", kernel, "--out", out, "--memory", "2048M",
               "--download", *(f"--package={package}" for package in PACKAGES),
               "--disk-mb", DISK_MB, "--disk-iops", DISK_IOPS,
               "--timeout", SET_UP_TIMEOUT_S + RUN_TIMEOUT_S * len(runs),
               *(() if "kmod" in sensors else ("--no-module",)), "--env", "PYTHONPATH=tests",
               "--", "python3", "-B", "-m", "scenarios.guest", app, ",".join(sensors), *runs]
    return subprocess.run([str(word) for word in command]).returncode == 0


def record(plan: dict[str, list[Run]], kernel: str, sensors: list[str], out: Path) -> bool:
    """Return whether every run was carried out."""
    programs.build()
    out.mkdir(parents=True, exist_ok=True)
    whole = True
    for app, runs in plan.items():
        names = [f"{scenario}.{run}" for scenario, run in runs]
        with (out / PLAN_FILE).open("a") as planned:
            print(*names, sep="\n", file=planned)
        whole &= _in_guest(kernel, app, names, sensors, out)
    return whole

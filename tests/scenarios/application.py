# SPDX-License-Identifier: GPL-2.0-or-later
"""What the suite asks of an application, and what a scenario is."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass

from .load import Load
from .system import SERVER_CPU, Cgroup, Process, spawn
from .truth import Expected

# The usual load takes this part of the server's CPU, which leaves room for it to rise.
USUAL_CPU = 0.22
CALIBRATION_S = 3


@dataclass(frozen=True)
class Scenario:
    name: str
    # Holds while the fault does, and gives the truth. A control gives None.
    change: Callable[[], AbstractContextManager[Expected | None]]
    # Holds from before the recording starts until after it ends.
    setting: Callable[[], AbstractContextManager[object]] = nullcontext
    flags: tuple[str, ...] = ()  # for `snag record`
    is_control: bool = False


class Application(ABC):
    """Making one has no effect, so that the host can list its scenarios. The guest starts it."""

    name: str
    # Requests a second: to warm up with, and the most that the disk and the clients' CPU allow.
    rate: float
    max_rate: float
    warm_up_s = 3.0
    controls: tuple[str, ...] = ("steady", "rising", "falling", "idle", "other-cpu", "other-disk")
    cgroup: Cgroup
    load: Load

    @abstractmethod
    def start(self) -> Load:
        """Start the server with `serve`, and return its load generator, at rest."""

    @abstractmethod
    def faults(self) -> list[Scenario]:
        """Their names lack the application's."""

    def serve(self, *command: object, user: str | None = None, piped: bool = False) -> Process:
        return spawn(*command, cpu=SERVER_CPU, nice=0, cgroup=self.cgroup, user=user, piped=piped)

    def bring_up(self) -> None:
        self.cgroup = Cgroup(f"{self.name}.service")
        self.load = self.start()
        self.load.set_rate(self.rate)
        time.sleep(self.warm_up_s)
        self.calibrate()

    def calibrate(self) -> None:
        """Fit the rate to the speed of the emulator."""
        start, cpu_s = time.time(), self.cgroup.cpu_s()
        time.sleep(CALIBRATION_S)
        self.load.check()
        used = (self.cgroup.cpu_s() - cpu_s) / CALIBRATION_S
        served = self.load.throughput(start, time.time())
        self.rate = max(round(min(served * USUAL_CPU / used, self.max_rate)), 1)
        self.load.set_rate(0)
        self.load.set_rate(self.rate)
        time.sleep(1)

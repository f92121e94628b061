# SPDX-License-Identifier: GPL-2.0-or-later
"""A batch job, which has no sockets and runs as fast as it can."""

from .. import faults, storage
from ..application import Application, Scenario
from ..load import Benchmark, Load
from ..system import SOURCES, Process


def _parse(line: str) -> tuple[float, float] | None:
    return (1, float(line.split()[1])) if line.startswith("chunk ") else None


class Batch(Application):
    name = "batch"
    rate = max_rate = 1  # one copy of the job
    controls = ("steady", "other-cpu", "other-disk")

    def start(self) -> Load:
        storage.mount_ext4()
        faults.make_archive()
        return Benchmark(self._job, _parse)

    def _job(self, _rate: int) -> Process:
        return self.serve("python3", "-I", SOURCES / "batch.py", storage.DATA / "out", piped=True)

    def calibrate(self) -> None:
        """The job sets its own pace."""

    def faults(self) -> list[Scenario]:
        return [Scenario("buffered-neighbour", faults.buffered_disk_neighbour),
                Scenario("cpu-neighbour", faults.cpu_neighbour)]

# SPDX-License-Identifier: GPL-2.0-or-later
"""Tomcat, a poller with a pool of threads, under clients that think between requests."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from .. import faults, storage
from ..application import Application, Scenario
from ..load import Clients, Load
from ..protocols import Http, get_once
from ..system import PROGRAMS, await_port
from ..truth import Expected

PORT = 8080
# Under emulation, the optimising compiler would be at work for many minutes, and AVX is slow.
JAVA = ("/usr/lib/jvm/java-17-openjdk-amd64/bin/java", "-XX:TieredStopAtLevel=1", "-XX:UseAVX=0",
        "-Xms128m", "-Xmx128m")


class Tomcat(Application):
    name = "tomcat"
    rate, max_rate = 100, 60
    warm_up_s = 12

    def start(self) -> Load:
        self._device = storage.DelayedDevice()
        storage.mount_ext4(self._device.path)
        server = self.serve(*JAVA, "-cp", f"{PROGRAMS}:{PROGRAMS}/*", "Shop", PORT,
                            storage.DATA / "orders")
        await_port(server, PORT)
        get_once(PORT, "/item")
        return Clients(lambda: partial(Http(PORT).get, "/item"), users=8, open_loop=False)

    def faults(self) -> list[Scenario]:
        return [Scenario("quota", lambda: faults.cpu_quota(self.cgroup, "lock")),
                Scenario("monitor", self._monitor),
                Scenario("slow-disk", self._slow_disk)]

    @contextmanager
    def _monitor(self) -> Iterator[Expected]:
        holder = int(get_once(PORT, "/start-stocktaking"))
        try:
            yield Expected("lock", tids=[holder])
        finally:
            get_once(PORT, "/stop-stocktaking")

    @contextmanager
    def _slow_disk(self) -> Iterator[Expected]:
        with self._device.slowed():
            yield Expected("disk", self._device.names(), earlier_causes=["lock", "kernel"])

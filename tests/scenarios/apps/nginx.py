# SPDX-License-Identifier: GPL-2.0-or-later
"""nginx, an event loop, in front of two copies of an application, one local and one remote."""

import itertools
import os
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from .. import remote
from ..application import Application, Scenario
from ..load import Clients, Load
from ..protocols import Http
from ..system import SOURCES, Process, await_port, spawn
from ..truth import Expected

# These are also in nginx.conf.
PORT = 8080
LOCAL_PORT = 9001
REMOTE_PORT = 9002
LOG_PIPE = Path("/tmp/access.pipe")

REMOTE_DELAY_MS = 150
# The cookie is logged, so a few requests fill the pipe.
HEADERS = f"Accept-Encoding: gzip\r\nCookie: session={'x' * 900}\r\n"


def _connect() -> Callable[[], object]:
    connection, paths = Http(PORT), itertools.cycle(("/local", "/remote"))
    return lambda: connection.get(next(paths), HEADERS)


@contextmanager
def _slowed(process: Process) -> Iterator[None]:
    process.send_signal(signal.SIGUSR1)
    try:
        yield
    finally:
        process.send_signal(signal.SIGUSR2)


class Nginx(Application):
    name = "nginx"
    rate, max_rate = 20, 40

    def start(self) -> Load:
        remote.create()
        os.mkfifo(LOG_PIPE)
        self._shipper = spawn("python3", "-I", SOURCES / "log_shipper.py", LOG_PIPE)
        upstream = ("python3", "-I", SOURCES / "upstream.py")
        self._upstream = spawn(*upstream, "127.0.0.1", LOCAL_PORT)
        far = spawn(*remote.ENTER, *upstream, remote.ADDRESS, REMOTE_PORT)
        await_port(self._upstream, LOCAL_PORT)
        await_port(far, REMOTE_PORT, remote.ADDRESS)
        Path("/var/lib/nginx").mkdir(parents=True, exist_ok=True)
        await_port(self.serve("nginx", "-e", "stderr", "-c", SOURCES / "nginx.conf"), PORT)
        return Clients(_connect, users=8, open_loop=True)

    def faults(self) -> list[Scenario]:
        return [Scenario("slow-upstream", self._slow_upstream),
                Scenario("slow-remote", self._slow_remote, flags=("--syscalls",)),
                Scenario("log-pipe", self._log_pipe)]

    @contextmanager
    def _slow_upstream(self) -> Iterator[Expected]:
        with _slowed(self._upstream):
            yield Expected("service", [f"127.0.0.1:{LOCAL_PORT}"], pids=[self._upstream.pid])

    @contextmanager
    def _slow_remote(self) -> Iterator[Expected]:
        with remote.delayed(REMOTE_DELAY_MS):
            yield Expected("service", [f"{remote.ADDRESS}:{REMOTE_PORT}"])

    @contextmanager
    def _log_pipe(self) -> Iterator[Expected]:
        with _slowed(self._shipper):
            yield Expected("pipe", ["pipe"], pids=[self._shipper.pid])

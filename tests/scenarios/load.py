# SPDX-License-Identifier: GPL-2.0-or-later
"""Load generators, and their own account of how fast the service was."""

import random
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

from .system import Process, ScenarioError, end

# An open loop's users give up after this long, so a fault's backlog does not outlive its run.
GIVE_UP_S = 1.0


@dataclass(frozen=True)
class Sample:
    answered: float  # wall time
    latency_s: float
    requests: float = 1


class Load(ABC):
    def __init__(self) -> None:
        self.samples: list[Sample] = []
        self.failure = ""

    @abstractmethod
    def set_rate(self, per_s: float) -> None:
        """Offer this many requests a second from now on."""

    def check(self) -> None:
        if self.failure:
            raise ScenarioError(f"the load generator failed: {self.failure}")

    def throughput(self, start: float, stop: float) -> float:
        return sum(s.requests for s in self.samples if start <= s.answered < stop) / (stop - start)

    def latency_ms(self, start: float, stop: float) -> float | None:
        """The mean over the requests sent in a period, however late they were answered."""
        sent = [s for s in self.samples if start <= s.answered - s.latency_s < stop]
        requests = sum(s.requests for s in sent)
        return 1000 * sum(s.latency_s * s.requests for s in sent) / requests if requests else None


class Clients(Load):
    """A thread for each user. `connect` gives the function that makes one request.

    In an open loop, requests fall due whether or not the last was answered, and latency counts from
    then. In a closed loop, a user thinks after each answer.
    """

    def __init__(self, connect: Callable[[], Callable[[], object]], users: int,
                 open_loop: bool) -> None:
        super().__init__()
        self._connect, self._users, self._open_loop = connect, users, open_loop
        self._per_s = 0.0
        self._wanted = threading.Event()
        for _ in range(users):
            threading.Thread(target=self._user, daemon=True).start()

    def set_rate(self, per_s: float) -> None:
        if per_s:
            self._per_s = per_s
            self._wanted.set()
        else:
            self._wanted.clear()

    def _user(self) -> None:
        try:
            self._keep_requesting(self._connect())
        except (OSError, ScenarioError) as error:
            self.failure = repr(error)

    def _keep_requesting(self, request: Callable[[], object]) -> None:
        due = 0.0
        while True:
            if not self._wanted.is_set():
                self._wanted.wait()
                due = time.time()
            due = max(due, time.time() - (GIVE_UP_S if self._open_loop else 0))
            due += random.uniform(0.2, 1.8) * self._users / self._per_s
            time.sleep(max(due - time.time(), 0))
            request()
            now = time.time()
            self.samples.append(Sample(now, now - due))


class Benchmark(Load):
    """Copies of a program that keeps to a rate and reports its progress.

    `parse` turns a line into a count of requests and their latency in seconds.
    """

    def __init__(self, start: Callable[[int], Process],
                 parse: Callable[[str], tuple[float, float] | None]) -> None:
        super().__init__()
        self._start, self._parse = start, parse
        self._rates: dict[Process, int] = {}

    def set_rate(self, per_s: float) -> None:
        """The older copies go on, so that a change of load has no gap."""
        while sum(self._rates.values()) > round(per_s):
            end(self._rates.popitem()[0])
        if lacking := round(per_s) - sum(self._rates.values()):
            process = self._start(lacking)
            self._rates[process] = lacking
            threading.Thread(target=self._follow, args=(process,), daemon=True).start()

    def _follow(self, process: Process) -> None:
        assert process.stdout
        said = ""
        for line in process.stdout:
            if report := self._parse(line):
                self.samples.append(Sample(time.time(), report[1], report[0]))
            else:
                said += line
        if process in self._rates:
            self.failure = said or "it ended"

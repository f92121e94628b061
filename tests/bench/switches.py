# SPDX-License-Identifier: GPL-2.0-or-later
"""What a collector adds to one context switch with its wake-up, and to one system call."""

import os

from scenarios.system import Process, expect, hear, running, tell

from .collectors import NONE, WORKLOADS, interleave, start
from .figures import Figure, Figures


def _time(ping_pong: Process, what: str, count: int) -> float:
    """The first few pay for names, and for whatever of the collector's start is left."""
    for each in count // 4, count:
        tell(ping_pong, f"{what} {each}")
        each_ns = float(hear(ping_pong))
    return each_ns


def measure(names: list[str], rounds: int, count: int, unit: str) -> Figures:
    command = "taskset", "-c", max(os.sched_getaffinity(0)), WORKLOADS / "ping_pong"
    with running(start(*command)) as target, running(start(*command)) as other:
        expect(target, "ready")
        expect(other, "ready")

        def time_each() -> dict[str, float]:
            """The other goes first. Later this process is a waker, and so would that be."""
            return {"Untracked switch": _time(other, "switch", count),
                    "Tracked switch": _time(target, "switch", count),
                    "System call": _time(target, "call", 10 * count)}

        for name, times, bare in interleave(names, rounds, target.pid, time_each):
            for what, ns in times.items():
                yield Figure(f"{what}, {unit} added", name, ns if name == NONE else ns - bare[what])

# SPDX-License-Identifier: GPL-2.0-or-later
"""What a collector adds to one context switch with its wake-up, and to one system call."""

import os

from scenarios.system import Process, expect, hear, running, tell

from .collectors import NONE, WORKLOADS, interleave, start
from .figures import Figure, Figures


def _time(ping_pong: Process, what: str, count: int, batches: int) -> float:
    """The fastest batch. One before them pays for names, and the rest of the collector's start."""
    times_ns = []
    for each in count // 4, *[count] * batches:
        tell(ping_pong, f"{what} {each}")
        times_ns.append(float(hear(ping_pong)))
    return min(times_ns[1:])


def measure(names: list[str], rounds: int, count: int, unit: str, batches: int = 1) -> Figures:
    command = "taskset", "-c", max(os.sched_getaffinity(0)), WORKLOADS / "ping_pong"
    with running(start(*command)) as target, running(start(*command)) as other:
        expect(target, "ready")
        expect(other, "ready")

        def time_each() -> dict[str, float]:
            """The other goes first. Later this process is a waker, and so would that be."""
            return {"Untracked switch": _time(other, "switch", count, batches),
                    "Tracked switch": _time(target, "switch", count, batches),
                    "System call": _time(target, "call", 10 * count, batches)}

        for name, times, bare in interleave(names, rounds, target.pid, time_each):
            for what, ns in times.items():
                yield Figure(f"{what}, {unit} added", name, ns if name == NONE else ns - bare[what])

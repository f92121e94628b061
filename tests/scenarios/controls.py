# SPDX-License-Identifier: GPL-2.0-or-later
"""Runs in which nothing is wrong."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import partial

from .application import Application, Scenario
from .faults import NEIGHBOUR
from .storage import OTHER_DISK
from .system import running, spawn

HIGH_LOAD = 2.5
SETTLING_S = 1


@contextmanager
def _rate_changed(app: Application, factor: float) -> Iterator[None]:
    """The change outlasts the block: `_starting_at` undoes it after the recording."""
    app.load.set_rate(app.rate * factor)
    yield


@contextmanager
def _starting_at(app: Application, factor: float) -> Iterator[None]:
    app.load.set_rate(app.rate * factor)
    try:
        yield
    finally:
        app.load.set_rate(app.rate)
        time.sleep(SETTLING_S)


@contextmanager
def _writing_neighbour() -> Iterator[None]:
    with running(spawn(NEIGHBOUR, "direct", OTHER_DISK, nice=0)):
        yield


@contextmanager
def _spinning_neighbour() -> Iterator[None]:
    """It shares the clients' CPU, so it must give way to them and to the server's peers."""
    with running(spawn(NEIGHBOUR, "spin", nice=0)) as neighbour:
        os.sched_setscheduler(neighbour.pid, os.SCHED_IDLE, os.sched_param(0))
        yield


def of(app: Application) -> list[Scenario]:
    control = partial(Scenario, is_control=True)
    every = [
        control("steady", nullcontext),
        control("rising", partial(_rate_changed, app, HIGH_LOAD), partial(_starting_at, app, 1)),
        control("falling", partial(_rate_changed, app, 1), partial(_starting_at, app, HIGH_LOAD)),
        control("idle", nullcontext, partial(_starting_at, app, 0)),
        control("other-cpu", _spinning_neighbour),
        control("other-disk", _writing_neighbour),
    ]
    return [scenario for scenario in every if scenario.name in app.controls]

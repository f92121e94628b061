# SPDX-License-Identifier: GPL-2.0-or-later
"""Two ranks over gloo, in a network namespace of their own, recorded with and without faults."""

import contextlib
import json
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from .recorder import JOBS, recording

# What each must be called: its kind, its cause, and whether rank 1 straggles.
FAULTS = {
    "slow-loader": ("input-starvation", "pipe", True),
    "cpu-hog": ("cpu", "cpu-contention", True),
    "gil-hog": ("gil-contention", "lock", True),
    "gc-storm": ("gc-pauses", "cpu-saturation", True),
    "slow-link": ("slow-communication", "gpu", False),
}
CALM_S, FAULT_S, CLEAN_S = 7, 6, 30
INTERVAL = "500ms"
BATCH_COPIES = "2"


def on_cpu(rank: int) -> list[str]:
    return ["taskset", "-c", str(sorted(os.sched_getaffinity(0))[-rank])]


@contextlib.contextmanager
def running(*command: str) -> Iterator[subprocess.Popen[bytes]]:
    """It is ended with its children."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True) as process:
        try:
            yield process
        finally:
            os.killpg(process.pid, signal.SIGKILL)


@contextlib.contextmanager
def injected(fault: str, orders: Path, inside: list[str]) -> Iterator[None]:
    with contextlib.ExitStack() as undo:
        if fault == "cpu-hog":
            undo.enter_context(running(*on_cpu(1), "sha256sum", "/dev/zero"))
        elif fault == "slow-link":
            subprocess.run([*inside, *"tc qdisc add dev lo root tbf rate 600mbit burst 256k "
                            "latency 1s".split()], check=True)
            undo.callback(subprocess.check_call, [*inside, *"tc qdisc del dev lo root".split()])
        else:
            (orders / fault).touch()
            undo.callback((orders / fault).unlink)
        yield


def record_one(path: Path, fault: str | None, pids: list[int], orders: Path,
               inside: list[str]) -> None:
    truth = {"fault": fault, "pids": pids, "from": 0.0, "to": 0.0}
    with recording(pids, path, "-i", INTERVAL):
        time.sleep(CALM_S if fault else CLEAN_S)
        if fault:
            with injected(fault, orders, inside):
                truth["from"] = time.time()
                time.sleep(FAULT_S)
            truth["to"] = time.time()
            time.sleep(CALM_S / 2)
    path.with_suffix(".json").write_text(json.dumps(truth))


def record_all(python: str, out: Path, runs: int) -> None:
    out.mkdir(parents=True, exist_ok=True)
    with contextlib.ExitStack() as stack:
        orders = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        network = stack.enter_context(running("unshare", "-n", "sh", "-c",
                                              "ip link set lo up; echo; exec sleep infinity"))
        assert network.stdout and network.stdout.readline()
        inside = ["nsenter", "-n", "-t", str(network.pid)]
        ranks = [stack.enter_context(running(
            *inside, *on_cpu(rank), "env", "GLOO_SOCKET_IFNAME=lo", python,
            str(JOBS / "trainer.py"),
            str(rank), str(orders / "store"), str(orders), BATCH_COPIES)) for rank in (0, 1)]
        assert all(rank.stdout and rank.stdout.readline() for rank in ranks)
        for run in range(runs):
            for number, fault in enumerate([None, *FAULTS, None]):
                record_one(out / f"{fault or f'clean{number}'}-{run}.snag", fault,
                           [rank.pid for rank in ranks], orders, inside)

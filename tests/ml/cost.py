# SPDX-License-Identifier: GPL-2.0-or-later
"""What --ml adds to a step of 50 ms with 100 probed calls, in alternating rounds."""

import contextlib
import statistics
import subprocess
import tempfile
from pathlib import Path

from .recorder import JOBS, recording

ROUNDS = 12
MOST = 0.03


def measure(python: str) -> int:
    steps: dict[bool, list[float]] = {False: [], True: []}
    with tempfile.TemporaryDirectory() as scratch, subprocess.Popen(
            [python, str(JOBS / "stepper.py")], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
            text=True) as job:
        assert job.stdin and job.stdout
        job.stdout.readline()
        for is_probed in [False, True, True, False] * (ROUNDS // 2):
            path = Path(scratch, "cost.snag")
            with recording([job.pid], path) if is_probed else contextlib.nullcontext():
                print(file=job.stdin, flush=True)
                steps[is_probed].append(float(job.stdout.readline()))
        job.stdin.close()
    ratios = sorted(probed / plain - 1 for plain, probed in zip(steps[False], steps[True]))
    print(f"a step took {1e3 * statistics.median(steps[False]):.1f} ms, and "
          f"{statistics.median(ratios):.1%} more with --ml "
          f"(quartiles {ratios[ROUNDS // 4]:.1%} and {ratios[3 * ROUNDS // 4]:.1%})")
    return int(statistics.median(ratios) > MOST)

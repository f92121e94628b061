# SPDX-License-Identifier: GPL-2.0-or-later
"""For each line of input, prints the median time of a step of 100 matrix products."""

import statistics
import sys
import time

import torch

CALLS = 100
STEP_S = 0.05
STEPS = 30


def step_time(size: int, steps: int) -> float:
    left, right, times = torch.ones(size, 128), torch.ones(128, 128), []
    for _ in range(steps):
        began = time.perf_counter()
        for _ in range(CALLS):
            torch.mm(left, right)
        times.append(time.perf_counter() - began)
    return statistics.median(times)


torch.set_num_threads(1)
rows = 100
for _ in range(3):
    rows = max(round(rows * STEP_S / step_time(rows, 3)), 1)
print(flush=True)
while sys.stdin.readline():
    print(step_time(rows, STEPS), flush=True)

# SPDX-License-Identifier: GPL-2.0-or-later
"""Trains for a few steps, and prints how often it called what. Some of its calls throw."""

import json
from collections import Counter

import torch
from torch.nn import functional

STEPS = 12
counts: Counter[str] = Counter()
torch.set_num_threads(1)
kernel, weights = torch.rand(2, 1, 3, 3, requires_grad=True), torch.rand(3, 8, requires_grad=True)
optimizer = torch.optim.SGD([kernel, weights], lr=0.1)
print(flush=True)
input()
for step in range(STEPS):
    hidden = functional.conv2d(torch.rand(4, 1, 4, 4), kernel).flatten(1)
    counts["aten::conv2d"] += 1
    for _ in range(step % 3 + 1):
        output = functional.linear(hidden, weights)
        counts["aten::linear"] += 1
    optimizer.zero_grad()
    functional.cross_entropy(output, torch.tensor([0, 1, 2, 0])).backward()
    optimizer.step()
    counts.update(["aten::cross_entropy_loss", "backward"])
    try:
        counts["aten::bmm"] += 1
        torch.bmm(torch.rand(1, 2, 3), torch.rand(1, 2 + step % 2, 3))
    except RuntimeError:
        counts["thrown"] += 1
    torch.tanh(hidden.detach())
    counts["aten::tanh"] += 1
print(json.dumps(counts))

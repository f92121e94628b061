# SPDX-License-Identifier: GPL-2.0-or-later
"""One of two ranks that train until they are ended. A file names a fault for rank 1."""

import gc
import sys
import threading
import time
from pathlib import Path

import torch
from torch import distributed, nn

rank, store, orders = int(sys.argv[1]), sys.argv[2], Path(sys.argv[3])


def suffers(fault: str) -> bool:
    return rank == 1 and (orders / fault).exists()


def fetch_sample(batch: list[int]) -> torch.Tensor:
    if suffers("slow-loader"):
        time.sleep(0.08)
    return torch.rand(len(batch), 256)


def format_logs() -> None:
    while True:
        if suffers("gil-hog"):
            sum(len(str(number)) for number in range(200000))
        else:
            time.sleep(0.1)


def make_garbage() -> None:
    for _ in range(5000):
        cycle: list[object] = []
        cycle.append(cycle)
    gc.collect()


torch.set_num_threads(1)
batches = iter(torch.utils.data.DataLoader(range(1 << 30), batch_size=64, num_workers=1,
                                           collate_fn=fetch_sample))
distributed.init_process_group("gloo", f"file://{store}", rank=rank, world_size=2)
model = nn.parallel.DistributedDataParallel(nn.Sequential(
    nn.Linear(256, 512), nn.ReLU(), nn.Linear(512, 512), nn.ReLU(), nn.Linear(512, 256)))
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
threading.Thread(target=format_logs, daemon=True).start()
for step, batch in enumerate(batches):
    optimizer.zero_grad()
    nn.functional.mse_loss(model(batch.repeat(int(sys.argv[4]), 1)),
                           batch.repeat(int(sys.argv[4]), 1)).backward()
    optimizer.step()
    if suffers("gc-storm"):
        make_garbage()
    if step == 20:
        print(flush=True)

# SPDX-License-Identifier: GPL-2.0-or-later
"""One of two ranks: makes each collective once, and prints the bytes that it gave to each."""

import json
import sys

import torch
from torch import distributed

rank = int(sys.argv[1])
distributed.init_process_group("gloo", f"file://{sys.argv[2]}", rank=rank, world_size=2)
print(flush=True)
input()


def pair(count: int) -> list[torch.Tensor]:
    return [torch.ones(count), torch.ones(count)]


distributed.all_reduce(torch.ones(1000, dtype=torch.float64))
distributed.broadcast(torch.ones(300, dtype=torch.int32), 0)
distributed.reduce(torch.ones(50), 0)
distributed.all_gather(pair(70), torch.ones(70))
distributed.gather(torch.ones(11), None if rank else pair(11), 0)
distributed.scatter(torch.ones(13), None if rank else pair(13), 0)
distributed.all_to_all_single(torch.ones(18), torch.ones(18))
(distributed.recv if rank else distributed.send)(torch.ones(900, dtype=torch.uint8), 1 - rank)
distributed.barrier()
print(json.dumps({"allreduce": 8000, "broadcast": 1200, "reduce": 200, "allgather": 280,
                  "gather": 44,
                  "scatter": 52, "alltoall": 72, "recv" if rank else "send": 900, "barrier": None}))

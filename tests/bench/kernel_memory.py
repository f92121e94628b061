# SPDX-License-Identifier: GPL-2.0-or-later
"""What a sensor takes of the kernel's memory. For a guest, where nothing else goes on."""

import re
import time
from pathlib import Path

from scenarios.system import running

from .collectors import COLLECTORS, start
from .figures import Figure, Figures

# For what the last one frees after a grace period.
SETTLE_S = 3


def _kernel_mib() -> float:
    """Whatever is neither free, nor a process's, nor a file's."""
    time.sleep(SETTLE_S)
    pages = {name: int(count) for name, count in map(str.split, Path("/proc/vmstat").open())}
    per_cpu = sum(map(int, re.findall(r"count: +(\d+)", Path("/proc/zoneinfo").read_text())))
    return -4096 * (pages["nr_free_pages"] + per_cpu + pages["nr_anon_pages"]
                    + pages["nr_file_pages"] + pages["nr_slab_reclaimable"]) / 2**20


def measure(names: list[str], rounds: int) -> Figures:
    with running(start("sleep", "inf")) as target:
        for name in rounds * names:
            before_mib = _kernel_mib()
            with COLLECTORS[name](target.pid):
                yield Figure("Kernel memory, MiB", name, _kernel_mib() - before_mib)

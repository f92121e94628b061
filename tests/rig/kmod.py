# SPDX-License-Identifier: GPL-2.0-or-later
"""Build snag.ko for a kernel with the checkout's Makefile."""

import os
import subprocess
import sys
from pathlib import Path

from . import cache
from .host import CHECKOUT, RigError, copy, tool
from .kernel import Kernel

BUILD_ROOT = CHECKOUT / "build/kernels"
MODULE = "snag.ko"


def build(kernel: Kernel, work_dir: Path) -> Path:
    """Return a private copy of the module, which a concurrent run cannot rebuild."""
    build_dir = BUILD_ROOT / kernel.release
    command = [tool("make"), "--silent", "-C", str(CHECKOUT), "kmod",
               f"KDIR={kernel.kdir}", f"BUILD={build_dir}"]
    if os.environ.get("CC"):
        command.append(f"CC={os.environ['CC']}")  # kbuild ignores the environment's CC
    with cache.locked(BUILD_ROOT / f".{kernel.release}.lock"):
        failed = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=sys.stderr).returncode
        if failed or not (build_dir / MODULE).exists():
            raise RigError(f"could not build {MODULE} for {kernel.release}")
        copy(build_dir / MODULE, work_dir / MODULE)
    return work_dir / MODULE

# SPDX-License-Identifier: GPL-2.0-or-later
"""Build snag and the workloads for an arm64 guest, against libraries unpacked in the cache."""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path

from . import apt, cache
from .arch import ARM64
from .host import CHECKOUT, RigError, say, tool
from .toolchain import AARCH64, ARMHF

# The guest sees this directory as build/.
BUILD_DIR = CHECKOUT / "build" / ARM64.debian_name
SUITES = ("bookworm", "bookworm-security")


def build() -> None:
    libraries = [name for name in _build_packages() if name.endswith("-dev")]
    make_args = [f"BUILD={BUILD_DIR.relative_to(CHECKOUT)}",
                 f"CROSS_COMPILE={AARCH64.prefix()}",
                 f"SYSROOT={_sysroot(ARM64.debian_name, libraries)}",
                 f"CC32={ARMHF.prefix()}gcc --sysroot={_sysroot('armhf', ['libc6-dev'])}"]
    command = [tool("make"), "--silent", f"-j{os.cpu_count()}", "-C", str(CHECKOUT), *make_args,
               "guest-programs"]
    with cache.locked(BUILD_DIR / ".lock"):
        if subprocess.run(command, stdin=subprocess.DEVNULL, stdout=sys.stderr).returncode:
            raise RigError(f"could not build the programs for {ARM64.debian_name}")


def _build_packages() -> list[str]:
    return subprocess.check_output([CHECKOUT / "tests/setup", "--list", "build"], text=True).split()


def _sysroot(arch: str, packages: list[str]) -> Path:
    return cache.entry(f"sysroots/{arch}-{cache.digest(packages)}",
                       partial(_unpack, arch, packages))


def _unpack(arch: str, packages: list[str], tree: Path) -> None:
    say(f"fetching the libraries for {arch}")
    apt.unpack_with_dependencies(SUITES, arch, packages, tree)

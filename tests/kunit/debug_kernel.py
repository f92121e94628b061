# SPDX-License-Identifier: GPL-2.0-or-later
"""Build a small kernel with KUnit, KASAN and lockdep from Debian's source, into the rig's cache."""

import os
import shutil
from functools import partial
from pathlib import Path

from rig import apt, cache, debian
from rig.host import RigError, output_of, say

SERIES = "6.1"
PACKAGE = f"linux-source-{SERIES}"
CONFIG = Path(__file__).resolve().with_name("kernel.config")
IMAGE = "arch/x86/boot/bzImage"


def build_dir() -> Path:
    """The build directory, which holds IMAGE and serves to build modules."""
    lines = [line for line in CONFIG.read_text().splitlines() if line.startswith("CONFIG_")]
    source = cache.entry(f"kunit/{PACKAGE}", _unpack)
    # Modules must be instrumented by the compiler that instrumented the kernel.
    key = cache.digest(lines, (source / "Makefile").read_text(), output_of("gcc", "--version"))
    return cache.entry(f"kunit/build-{key}", partial(_build, source, lines))


def _unpack(tree: Path) -> None:
    say(f"fetching Debian's {PACKAGE}")
    origin = debian.KERNELS[SERIES]
    download = tree / "download"
    archive = apt.Archive(download / "apt", origin.suites, origin.arch.debian_name)
    archive.unpack([PACKAGE], download)
    output_of("tar", "--extract", "--strip-components=1", "--no-same-owner", "--directory", tree,
              "--file", download / f"usr/src/{PACKAGE}.tar.xz")
    shutil.rmtree(download)


def _build(source: Path, wanted: list[str], objects: Path) -> None:
    say("compiling a kernel with KUnit, KASAN and lockdep; this is done once")
    make = ("make", "-s", "-C", source, f"O={objects}", f"-j{len(os.sched_getaffinity(0))}")
    output_of(*make, f"KCONFIG_ALLCONFIG={CONFIG}", "allnoconfig")
    dropped = set(wanted) - set((objects / ".config").read_text().splitlines())
    if dropped:
        raise RigError(f"Kconfig dropped {', '.join(sorted(dropped))}")
    output_of(*make, "bzImage", "modules")

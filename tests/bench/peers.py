# SPDX-License-Identifier: GPL-2.0-or-later
"""Fetch the peers from Debian into the build directory, which the guests see too."""

import shutil
from functools import partial
from pathlib import Path

from rig import apt, cache, cross
from rig.arch import HOST
from rig.host import output_of
from scenarios.system import CHECKOUT

from .collectors import PEERS

# The module does not build for anything newer.
SCAP_KERNEL = "6.1"


def _unpack(package: str, entry: Path) -> None:
    apt.Archive(entry / "apt", cross.SUITES, HOST.debian_name).unpack([package], entry)
    shutil.rmtree(entry / "apt")


def _build_scap(kdir: str, entry: Path) -> None:
    _unpack("falcosecurity-scap-dkms", entry)
    (source,) = entry.glob("usr/src/scap-*")
    output_of("make", "-C", kdir, f"M={source}", "modules")
    shutil.copy(source / "scap.ko", entry)


def fetch() -> None:
    PEERS.mkdir(parents=True, exist_ok=True)
    tools = cache.entry("bench/libbpf-tools", partial(_unpack, "libbpf-tools"))
    for name in ("runqlat", "offcputime"):
        shutil.copy(tools / "usr/sbin" / name, PEERS)
    kdir = output_of(f"{CHECKOUT}/tests/rig/run", "--kernel", SCAP_KERNEL, "--print-kdir").strip()
    scap = cache.entry(f"bench/scap-{cache.digest(kdir)}", partial(_build_scap, kdir))
    shutil.copy(scap / "scap.ko", PEERS)

# SPDX-License-Identifier: GPL-2.0-or-later
"""The table of Debian kernels, and how one is unpacked into the cache."""

import re
import shutil
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from . import apt, cache, toolchain
from .arch import AMD64, ARM64, HOST, Arch
from .host import RigError, say
from .kernel import Kernel
from .toolchain import AARCH64, TRIXIE, Toolchain


@dataclass(frozen=True)
class Source:
    suites: tuple[str, ...]
    flavour: str  # the meta-packages are linux-image-<flavour> and linux-headers-<flavour>
    arch: Arch = AMD64
    tools: Toolchain | None = None  # where the host's own compiler will not do


KERNELS = {
    "5.10": Source(("bullseye", "bullseye-security"), "amd64"),
    "6.1": Source(("bookworm", "bookworm-security"), "amd64"),
    "6.1-rt": Source(("bookworm", "bookworm-security"), "rt-amd64"),
    "6.12": Source(("bookworm-security",), "6.12-amd64"),
    "7": Source(("trixie", "trixie-backports"), "amd64", tools=TRIXIE),
    "5.10-arm64": Source(("bullseye",), "arm64", ARM64, AARCH64),
    "6.1-arm64": Source(("bookworm", "bookworm-security"), "arm64", ARM64, AARCH64),
}

# The dependencies that belong to one kernel, unlike compilers or initramfs tools.
KERNEL_PART = re.compile(r"linux-(image|headers|kbuild|binary|modules|base)-\d")


def fetch(name: str) -> Kernel:
    source = KERNELS[name]
    if source.tools:
        source.tools.fetch()  # the kernel's entry refers to it, and may have outlived it
    tree = cache.entry(f"kernels/{name}", partial(_unpack, name))
    image = _only(tree, "boot/vmlinuz-*", "usr/lib/modules/*/vmlinuz")
    modules = _only(tree, "lib/modules/*/kernel", "usr/lib/modules/*/kernel").parent
    release = modules.name
    return Kernel(source.arch, release, image, tree / f"usr/src/linux-headers-{release}", modules)


def _only(tree: Path, *patterns: str) -> Path:
    found = [path for pattern in patterns for path in tree.glob(pattern)]
    if len(found) != 1:
        raise RigError(f"expected one {patterns[0]} in {tree}, found {len(found)}")
    return found[0]


def _unpack(name: str, tree: Path) -> None:
    say(f"fetching Debian's Linux {name}")
    source = KERNELS[name]
    archive = apt.Archive(tree / "apt", source.suites, source.arch.debian_name)
    metas = [f"linux-{part}-{source.flavour}" for part in ("image", "headers")]
    parts = _parts(archive, metas)
    kbuild = [part for part in parts if part.startswith("linux-kbuild-")]
    archive.unpack(sorted({*parts} - {*kbuild}), tree)
    if source.arch != HOST:  # kbuild's programs run on the host
        archive = apt.Archive(tree / "apt/host", source.suites, HOST.debian_name)
    archive.unpack(kbuild, tree)
    shutil.rmtree(tree / "apt")
    kdir = _only(tree, "usr/src/*/.config").parent
    _mend_includes(kdir / "Makefile")
    if source.tools:
        _use_toolchain(source.tools, kdir / ".kernelvariables")
        if source.arch == HOST:
            toolchain.run_under(source.tools.fetch(), _only(tree, "usr/lib/linux-kbuild-*"))
    else:
        _mend_compiler(kdir / ".kernelvariables")


def _parts(archive: apt.Archive, metas: list[str]) -> list[str]:
    parts: set[str] = set()
    pending = list(metas)
    while pending:
        found = set(filter(KERNEL_PART.match, archive.depends(pending.pop()))) - parts
        parts |= found
        pending += found
    return sorted(parts)


def _mend_includes(makefile: Path) -> None:
    """The Makefile expects its other half in /usr/src. Have it look beside itself."""
    prologue = "headers-root := $(realpath $(dir $(lastword $(MAKEFILE_LIST)))..)\n"
    makefile.write_text(prologue + makefile.read_text().replace("/usr/src/", "$(headers-root)/"))


def _use_toolchain(tools: Toolchain, variables: Path) -> None:
    pahole = tools.fetch() / "usr/bin/pahole"
    with variables.open("a") as file:
        file.write(f"override CROSS_COMPILE = {tools.prefix()}\n"
                   "override CC = $(CROSS_COMPILE)gcc\n")
        if pahole.exists():
            file.write(f"override PAHOLE = {pahole}\n")


def _mend_compiler(variables: Path) -> None:
    """The headers name their own suite's gcc. Fall back to the default one where it is absent."""
    fallback = r"$(if $(shell command -v \g<0>),\g<0>,gcc)"
    variables.write_text(re.sub(r"gcc-\d+", fallback, variables.read_text()))

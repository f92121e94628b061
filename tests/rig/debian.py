# SPDX-License-Identifier: GPL-2.0-or-later
"""The table of Debian kernels, and how one is unpacked into the cache."""

import re
import shutil
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from . import apt, cache
from .arch import AMD64, Arch
from .host import RigError, say
from .kernel import Kernel


@dataclass(frozen=True)
class Source:
    suites: tuple[str, ...]
    flavour: str  # the meta-packages are linux-image-<flavour> and linux-headers-<flavour>
    arch: Arch = AMD64


KERNELS = {
    "5.10": Source(("bullseye", "bullseye-security"), "amd64"),
    "6.1": Source(("bookworm", "bookworm-security"), "amd64"),
    "6.1-rt": Source(("bookworm", "bookworm-security"), "rt-amd64"),
    "6.12": Source(("bookworm-security",), "6.12-amd64"),
}

# The dependencies that belong to one kernel, unlike compilers or initramfs tools.
KERNEL_PART = re.compile(r"linux-(image|headers|kbuild|binary|modules|base)-\d")


def fetch(name: str) -> Kernel:
    source = KERNELS[name]
    tree = cache.entry(f"kernels/{name}", partial(_unpack, name))
    image = _only(tree, "boot/vmlinuz-*")
    release = image.name.removeprefix("vmlinuz-")
    modules = _only(tree, "lib/modules/*/kernel", "usr/lib/modules/*/kernel").parent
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
    archive.unpack(_parts(archive, metas), tree)
    shutil.rmtree(tree / "apt")
    kdir = _only(tree, "usr/src/*/.config").parent
    _mend_includes(kdir / "Makefile")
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


def _mend_compiler(variables: Path) -> None:
    """The headers name their own suite's gcc. Fall back to the default one where it is absent."""
    fallback = r"$(if $(shell command -v \g<0>),\g<0>,gcc)"
    variables.write_text(re.sub(r"gcc-\d+", fallback, variables.read_text()))

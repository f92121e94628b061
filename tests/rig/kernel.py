# SPDX-License-Identifier: GPL-2.0-or-later
"""A kernel that the rig can boot, and how to describe one that the user brings."""

from dataclasses import dataclass
from pathlib import Path

from .arch import AMD64, Arch, bzimage_release


@dataclass(frozen=True)
class Kernel:
    arch: Arch
    release: str
    image: Path
    kdir: Path | None  # where external modules are built
    modules: Path | None  # a tree that holds the kernel's own modules


def from_files(image: Path, kdir: Path | None, modules: Path | None) -> Kernel:
    release = bzimage_release(image)
    return Kernel(AMD64, release, image, kdir, modules or _find_modules(image, kdir, release))


def _find_modules(image: Path, kdir: Path | None, release: str) -> Path | None:
    """Look where unpacked packages keep modules, then in the build tree."""
    places = [base / lib / "modules" / release
              for base in (image.parent, image.parent.parent) for lib in ("lib", "usr/lib")]
    places.append(image.parent)
    return next((place for place in places if (place / "modules.order").exists()), kdir)

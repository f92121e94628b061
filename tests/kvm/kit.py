# SPDX-License-Identifier: GPL-2.0-or-later
"""What the rig's guest needs to start a guest of its own: QEMU, and a kernel to boot."""

import lzma
import shutil
from functools import partial
from pathlib import Path

from rig import cache, debian, emulator

XZ_MAGIC = b"\xfd7zXZ\0"


def fetch(kernel_name: str) -> Path:
    kernel = debian.fetch(kernel_name)
    return cache.entry(f"kvm/{kernel.release}-{emulator.SUITE}", partial(_pack, kernel.image))


def _pack(image: Path, entry: Path) -> None:
    """The kernel is unpacked here, since under two layers of emulation that takes long."""
    shutil.copytree(emulator.tree(), entry / "qemu", symlinks=True)
    packed = image.read_bytes()
    (entry / "vmlinux").write_bytes(
        lzma.LZMADecompressor().decompress(packed[packed.index(XZ_MAGIC):]))

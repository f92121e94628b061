# SPDX-License-Identifier: GPL-2.0-or-later
"""The initramfs: busybox, guest/init.sh, and the modules that reach the root filesystem."""

import stat
from pathlib import Path

from .host import GUEST_DIR

CONSOLE_DEVICE = (5, 1)
DIRECTORIES = ("bin", "dev", "modules", "proc", "root")


def write(path: Path, busybox: Path, boot_modules: list[Path]) -> Path:
    return pack(path, {"bin/busybox": busybox, "init": GUEST_DIR / "init.sh",
                       **{f"modules/{module.name}": module for module in boot_modules}})


def pack(path: Path, files: dict[str, Path]) -> Path:
    program = stat.S_IFREG | 0o755
    members = [(name, stat.S_IFDIR | 0o755, b"") for name in DIRECTORIES]
    members += [
        ("dev/console", stat.S_IFCHR | 0o600, b""),
        *((name, program, source.read_bytes()) for name, source in files.items()),
        ("TRAILER!!!", 0, b""),
    ]
    path.write_bytes(b"".join(_cpio_member(inode, *member)
                              for inode, member in enumerate(members, 1)))
    return path


def _cpio_member(inode: int, name: str, mode: int, data: bytes) -> bytes:
    """One member in the "newc" format. cpio(1) would need root to make the device node."""
    device = CONSOLE_DEVICE if stat.S_ISCHR(mode) else (0, 0)
    fields = (inode, mode, 0, 0, 1, 0, len(data), 0, 0, *device, len(name) + 1, 0)
    header = "070701" + "".join(f"{field:08x}" for field in fields) + name + "\0"
    return _padded(header.encode()) + _padded(data)


def _padded(data: bytes) -> bytes:
    return data + bytes(-len(data) % 4)

# SPDX-License-Identifier: GPL-2.0-or-later
"""The host's side of things: where the checkout is, running tools, and reporting errors."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

RIG_DIR = Path(__file__).resolve().parent
GUEST_DIR = RIG_DIR / "guest"
CHECKOUT = RIG_DIR.parent.parent

# The Debian package of each tool that is not named after its package.
PACKAGE_OF_TOOL = {
    "apt-cache": "apt",
    "apt-get": "apt",
    "busybox": "busybox-static",
    "depmod": "kmod",
    "dpkg-deb": "dpkg",
    "dpkg-query": "dpkg",
    "mke2fs": "e2fsprogs",
    "modinfo": "kmod",
    "modprobe": "kmod",
    "qemu-system-aarch64": "qemu-system-arm",
}


class RigError(Exception):
    """A failure of the rig or of the guest's kernel, as opposed to one of the command."""


def say(message: str) -> None:
    print(f"rig: {message}", file=sys.stderr, flush=True)


def tool(name: str) -> str:
    """Find a program, also in the sbin directories that an ordinary user's PATH lacks."""
    found = shutil.which(name) or shutil.which(name, path="/usr/sbin:/sbin")
    if not found:
        raise RigError(f"{name} not found: install {PACKAGE_OF_TOOL.get(name, name)}")
    return found


def output_of(name: str, *args: str | Path, cwd: Path | None = None) -> str:
    """Run a tool and return its stdout. Its stderr is shown only if it fails."""
    done = subprocess.run([tool(name), *args], cwd=cwd, env={**os.environ, "LC_ALL": "C"},
                          stdin=subprocess.DEVNULL, capture_output=True)
    if done.returncode:
        raise RigError(f"{name} failed: {done.stderr.decode(errors='replace').strip()}")
    return os.fsdecode(done.stdout)


def copy(source: Path, target: Path) -> None:
    """Copy a file or a symbolic link with its times, making directories as needed."""
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy2(source, target, follow_symlinks=False)


def sparse_file(path: Path, size_bytes: int) -> Path:
    with path.open("wb") as file:
        file.truncate(size_bytes)
    return path

# SPDX-License-Identifier: GPL-2.0-or-later
"""Compilers that the host cannot install: another suite's, or ones for another architecture.

Debian's cross compilers conflict with gcc-multilib, and a newer suite's programs need a newer C
library. So a toolchain is unpacked into the cache with its libraries, and each program is replaced
by a script that starts it under that tree's own loader. This needs neither root nor a chroot.
"""

import os
import shlex
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from . import apt, cache
from .arch import HOST
from .host import say

LIBRARY_DIRS = ("lib/x86_64-linux-gnu", "usr/lib/x86_64-linux-gnu")
LOADER = "ld-linux-x86-64.so.2"
# A dynamically linked program names its loader in its first pages.
ELF_HEAD_BYTES = 4096


@dataclass(frozen=True)
class Toolchain:
    suite: str
    triplet: str
    gcc: str
    packages: tuple[str, ...]

    def fetch(self) -> Path:
        name = f"toolchains/{self.suite}-{self.triplet}-{cache.digest(self.packages)}"
        return cache.entry(name, partial(_unpack, self))

    def prefix(self) -> str:
        """The value for CROSS_COMPILE."""
        return f"{self.fetch()}/usr/bin/{self.triplet}-"


# With pahole and the libraries of linux-kbuild's programs.
TRIXIE = Toolchain("trixie", "x86_64-linux-gnu", "gcc-14",
                   ("gcc-14-x86-64-linux-gnu", "pahole", "libelf1t64", "libssl3t64"))
AARCH64 = Toolchain("bookworm", "aarch64-linux-gnu", "gcc-12", ("gcc-12-aarch64-linux-gnu",))
ARMHF = Toolchain("bookworm", "arm-linux-gnueabihf", "gcc-12", ("gcc-12-arm-linux-gnueabihf",))


def _unpack(toolchain: Toolchain, tree: Path) -> None:
    say(f"fetching {toolchain.suite}'s {toolchain.gcc} for {toolchain.triplet}")
    apt.unpack_with_dependencies([toolchain.suite], HOST.debian_name, toolchain.packages, tree)
    compiler = tree / f"usr/bin/{toolchain.triplet}-gcc"
    compiler.symlink_to(f"{toolchain.triplet}-{toolchain.gcc}")
    for directory in ("usr/bin", "usr/lib/gcc", "usr/lib/gcc-cross", "usr/libexec"):
        run_under(tree, tree / directory)


def run_under(tree: Path, directory: Path) -> None:
    """Make the programs below `directory` use the loader and libraries of `tree`."""
    loader = next(path for name in LIBRARY_DIRS if (path := tree / name / LOADER).exists())
    for program in list(filter(_is_dynamic_program, directory.rglob("*"))):
        real = program.rename(program.with_name(f"{program.name}.elf"))
        libraries = ":".join(f"$tree/{name}" for name in LIBRARY_DIRS)
        # gcc finds its other parts from argv[0].
        program.write_text(
            '#!/bin/sh\nself=$(readlink -f "$0")\n'
            f'tree=${{self%/*}}/{shlex.quote(os.path.relpath(tree, program.parent))}\n'
            f'exec "$tree/{loader.relative_to(tree)}" --library-path "{libraries}" '
            '--argv0 "$self" "$self.elf" "$@"\n')
        program.chmod(real.stat().st_mode)


def _is_dynamic_program(path: Path) -> bool:
    if path.is_symlink() or not path.is_file() or not os.access(path, os.X_OK):
        return False
    with path.open("rb") as file:
        head = file.read(ELF_HEAD_BYTES)
    return head.startswith(b"\x7fELF") and f"/lib64/{LOADER}".encode() in head

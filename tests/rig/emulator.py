# SPDX-License-Identifier: GPL-2.0-or-later
"""The QEMU that runs a guest.

On two x86 CPUs, bookworm's QEMU 7.2 can go on running a breakpoint that the guest has patched away,
as a kernel does whenever a tracepoint or kprobe is switched. The guest then spins for good, or
oopses. Trixie's does it far less often, so it is unpacked into the cache, like a toolchain.
"""

from pathlib import Path

from . import apt, cache, toolchain
from .arch import HOST, Arch
from .host import say, tool

SUITE = "trixie"


def _unpack(tree: Path) -> None:
    say(f"fetching {SUITE}'s QEMU")
    apt.unpack_with_dependencies([SUITE], HOST.debian_name, ["qemu-system-x86"], tree)
    toolchain.run_under(tree, tree / "usr/bin")


def tree() -> Path:
    return cache.entry(f"emulators/{SUITE}", _unpack)


def command(arch: Arch) -> list[str]:
    return command_in(tree(), arch) if arch == HOST else [tool(arch.qemu)]


def command_in(root: Path, arch: Arch) -> list[str]:
    return [tool("env"), f"QEMU_MODULE_DIR={root}/usr/lib/x86_64-linux-gnu/qemu",
            f"{root}/usr/bin/{arch.qemu}",
            "-L", f"{root}/usr/share/qemu", "-L", f"{root}/usr/share/seabios"]

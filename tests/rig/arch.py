# SPDX-License-Identifier: GPL-2.0-or-later
"""What differs between guest architectures. A new one is one more `Arch`."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .host import RigError


@dataclass(frozen=True)
class Arch:
    debian_name: str
    qemu: str
    machine_args: tuple[str, ...]
    console_tty: str  # the first serial port
    output_tty: str  # the second serial port
    output_device: str  # that port, as a QEMU device
    clock_args: Callable[[bool], list[str]]  # kernel arguments, given whether icount is on


# With shift=0 the emulated TSC ticks once an instruction, and an instruction takes 1 ns.
ICOUNT_TSC_KHZ = 1_000_000

# Fields of the x86 boot protocol's header.
BZIMAGE_MAGIC = slice(0x202, 0x206)
BZIMAGE_VERSION_POINTER = slice(0x20E, 0x210)
BZIMAGE_POINTER_BASE = 0x200


def _host_tsc_khz() -> int | None:
    """BogoMIPS is twice the TSC's rate on x86 and, unlike "cpu MHz", ignores scaling."""
    found = re.search(r"^bogomips\s*: ([\d.]+)", Path("/proc/cpuinfo").read_text(), re.M)
    return round(float(found[1]) * 1000 / 2) if found else None


def _x86_clock_args(icount: bool) -> list[str]:
    """State the TSC's rate: a guest that calibrates it on a loaded host gets it wrong."""
    khz = ICOUNT_TSC_KHZ if icount else _host_tsc_khz()
    return ["no_timer_check", "tsc=reliable"] + ([f"tsc_early_khz={khz}"] if khz else [])


def bzimage_release(image: Path) -> str:
    """`uname -r` of a kernel image."""
    data = image.read_bytes()
    if data[BZIMAGE_MAGIC] != b"HdrS":
        raise RigError(f"{image} is not a bzImage")
    start = BZIMAGE_POINTER_BASE + int.from_bytes(data[BZIMAGE_VERSION_POINTER], "little")
    return data[start:data.index(b" ", start)].decode()


AMD64 = Arch(
    debian_name="amd64",
    qemu="qemu-system-x86_64",
    machine_args=("-machine", "q35,sata=off", "-cpu", "max"),
    console_tty="ttyS0",
    output_tty="ttyS1",
    output_device="isa-serial,index=1",
    clock_args=_x86_clock_args,
)

ARM64 = Arch(
    debian_name="arm64",
    qemu="qemu-system-aarch64",
    # This CPU also runs 32-bit programs, and has no pointer authentication, which is slow.
    machine_args=("-machine", "virt,gic-version=3", "-cpu", "neoverse-n1"),
    console_tty="ttyAMA0",
    output_tty="ttyS0",
    output_device="pci-serial",
    clock_args=lambda icount: [],  # the timer states its own rate
)

HOST = AMD64

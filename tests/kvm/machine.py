# SPDX-License-Identifier: GPL-2.0-or-later
"""The inner guest: booting it, running commands in it, and QEMU's monitor."""

import json
import os
import shutil
import socket
import subprocess
import tarfile
from pathlib import Path
from typing import TextIO

from rig import emulator, initramfs
from rig.arch import HOST
from rig.host import CHECKOUT, output_of, sparse_file

MEMORY_MB = 384
PATIENCE_S = 600
MODULES = ("virtio_pci", "virtio_blk", "virtio_balloon", "snag")
KERNEL_ARGS = "console=ttyS0 quiet panic=-1 cryptomgr.notests no_timer_check mitigations=off"


def _write_initramfs(path: Path) -> Path:
    plan = output_of("modprobe", "--show-depends", "--all", *MODULES)
    modules = dict.fromkeys(Path(line.split()[1]) for line in plan.splitlines()
                            if line.startswith("insmod "))
    return initramfs.pack(path, {
        "init": Path(__file__).with_name("init.sh"),
        "bin/busybox": Path("/bin/busybox"),
        "bin/snag": CHECKOUT / "build/snag",
        "bin/service": CHECKOUT / "build/workloads/service",
        **{f"modules/{order:02}.ko": module for order, module in enumerate(modules)}})


def _stream(end: socket.socket) -> TextIO:
    end.settimeout(PATIENCE_S)
    with end:
        return end.makefile("rw", errors="replace", newline="\n")


class Machine:
    """It has one vCPU, on the host's CPU 0. /dev/vda carries files out, and /dev/vdb is `disk`."""

    def __init__(self, scratch: Path, disk: str) -> None:
        kit = Path(os.environ["SNAG_KVM_KIT"])
        self._parcel = sparse_file(scratch / "parcel", 64 << 20)
        (console, far_console), (monitor, far_monitor) = socket.socketpair(), socket.socketpair()
        with far_console, far_monitor:
            self.process = subprocess.Popen([
                "taskset", "-c", "0", *emulator.command_in(kit / "qemu", HOST), "-accel", "kvm",
                "-name", "inner,process=qemu,debug-threads=on", "-m", str(MEMORY_MB),
                "-nodefaults", "-no-user-config", "-no-reboot", "-display", "none",
                "-kernel", kit / "vmlinux", "-append", KERNEL_ARGS,
                "-initrd", _write_initramfs(scratch / "initramfs"), "-device", "virtio-balloon",
                "-drive", f"file={self._parcel},format=raw,if=virtio",
                "-drive", f"file={disk},format=raw,if=virtio,cache=none,aio=threads",
                "-chardev", f"socket,id=console,fd={far_console.fileno()}",
                "-chardev", f"socket,id=monitor,fd={far_monitor.fileno()}",
                "-serial", "chardev:console", "-mon", "monitor,mode=control"],
                pass_fds=(far_console.fileno(), far_monitor.fileno()))
        self._console, self._monitor = _stream(console), _stream(monitor)

    def await_boot(self) -> None:
        self.ask("qmp_capabilities")
        self._answer("booting")

    def _answer(self, command: str) -> str:
        said = ""
        while (line := self._console.readline()) and not line.startswith("status "):
            said += line.replace("\r", "")
        assert line.split() == ["status", "0"], f"{command}: {said}{line}"
        return said

    def run(self, command: str) -> str:
        """One line for the guest's shell, which must succeed. Gives its output."""
        print(command, file=self._console, flush=True)
        return self._answer(command)

    def ask(self, command: str, **arguments: int) -> dict[str, int]:
        """A command of QMP."""
        print(json.dumps({"execute": command, "arguments": arguments}), file=self._monitor,
              flush=True)
        while "return" not in (reply := json.loads(self._monitor.readline())):
            assert "error" not in reply, reply
        return dict(reply["return"])

    def fetch(self, name: str, directory: Path) -> Path:
        """Copy a file out of the guest's /tmp."""
        self.run(f"tar -c -C /tmp {name} | dd of=/dev/vda bs=64k conv=fsync")
        with tarfile.open(self._parcel) as parcel, (directory / name).open("wb") as copy:
            member = parcel.extractfile(name)
            assert member
            shutil.copyfileobj(member, copy)
        return directory / name

    def end(self) -> None:
        self.process.kill()
        self.process.wait()
        self._console.close()
        self._monitor.close()

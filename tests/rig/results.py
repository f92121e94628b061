# SPDX-License-Identifier: GPL-2.0-or-later
"""What a guest leaves behind: its console log, and the archive from guest/supervise.sh."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from . import health
from .host import RigError, output_of


@dataclass(frozen=True)
class Results:
    directory: Path
    console: str

    @classmethod
    def unpack(cls, disk: Path, console_file: Path, directory: Path) -> "Results":
        directory.mkdir()
        # A disk that the guest never wrote to reads as an empty archive.
        output_of("tar", "--extract", "--no-same-owner", "--touch", "-f", disk, "-C", directory)
        return cls(directory, console_file.read_text(errors="replace"))

    def _read(self, name: str) -> str:
        path = self.directory / name
        return path.read_text(errors="replace") if path.exists() else ""

    def kernel_log(self) -> str:
        return self._read("dmesg") or self.console

    def copy_out(self, target: Path) -> None:
        if (self.directory / "out").is_dir():
            shutil.copytree(self.directory / "out", target, symlinks=True, dirs_exist_ok=True)

    def status(self, timed_out: bool) -> int:
        """The command's exit status, if the guest ran to its end with a healthy kernel."""
        # The console still has a report that the command has cleared from dmesg.
        report = health.first_report(self.kernel_log()) or health.first_report(self.console)
        excerpt = report or health.tail(self.console) or "(the console is empty)"
        if timed_out:
            raise RigError(f"the guest timed out\n{excerpt}")
        if report:
            raise RigError(f"the guest's kernel reported a fault\n{report}")
        if not self._read("status"):
            raise RigError(f"the guest stopped before the command ended\n{excerpt}")
        if taints := health.bad_taints(int(self._read("tainted"))):
            raise RigError(f"the guest's kernel is tainted: {', '.join(taints)}\n{excerpt}")
        return int(self._read("status"))

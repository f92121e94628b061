# SPDX-License-Identifier: GPL-2.0-or-later
"""snag with --ml, beside a job that is already running."""

import contextlib
import subprocess
from collections.abc import Iterator
from pathlib import Path

from rig.host import CHECKOUT

SNAG = str(CHECKOUT / "build/snag")
JOBS = Path(__file__).parent / "jobs"


@contextlib.contextmanager
def recording(pids: list[int], path: Path, *flags: str) -> Iterator[None]:
    with subprocess.Popen([SNAG, "record", "--ml", "--force", "-o", str(path), *flags, "-p",
                           ",".join(map(str, pids))], stderr=subprocess.PIPE, text=True) as snag:
        assert snag.stderr
        assert any(line.startswith("snag: recording") for line in snag.stderr), "snag did not start"
        try:
            yield
        finally:
            snag.terminate()
            snag.communicate()

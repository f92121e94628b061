# SPDX-License-Identifier: GPL-2.0-or-later
"""The inputs from which each target starts, and those that once broke it."""

import gzip
import hashlib
import io
import json
import lzma
import re
import subprocess
import tarfile
import tempfile
from collections.abc import Callable
from pathlib import Path

from .proc_seeds import proc
from .ring_seeds import ring

TESTS = Path(__file__).resolve().parent.parent
FIXTURES = TESTS / "fixtures"


def unpacked(pattern: str) -> list[bytes]:
    return [lzma.decompress(path.read_bytes()) for path in sorted(FIXTURES.glob(pattern))]


def recording() -> list[bytes]:
    return [*unpacked("formats/*.xz"), *unpacked("*.snag.xz")]


def tar_of(members: dict[str, bytes], form: int) -> bytes:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w", format=form) as archive:
        for name, data in members.items():
            entry = tarfile.TarInfo(f"snag-bundle/{name}")
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return packed.getvalue()


def bundle() -> list[bytes]:
    members = {f"{'long' * 30}.txt": b"text", "recordings/0001.snag": min(recording(), key=len)}
    manifest = {"bundle_format": 1, "since_epoch": 1, "until_epoch": 4e9,
                "members": [{"name": name, "sha256": hashlib.sha256(data).hexdigest()}
                            for name, data in members.items()]}
    tars = [tar_of({"manifest.json": json.dumps(manifest).encode(), **members}, form)
            for form in (tarfile.GNU_FORMAT, tarfile.PAX_FORMAT)]
    return [*tars, gzip.compress(tars[0], mtime=0)]


def kpi() -> list[bytes]:
    """The first line of each sample of the unit tests."""
    literals = re.findall(rb'^\t\{ "((?:[^"\\]|\\.)+)"', (TESTS / "unit/test_kpi.c").read_bytes(),
                          re.MULTILINE)
    return [each.decode("unicode_escape").encode("latin-1", "replace") for each in literals]


def program_of(workload: str, *flags: str) -> bytes:
    with tempfile.NamedTemporaryFile() as program:
        subprocess.run(["cc", "-D_GNU_SOURCE", "-O2", "-pthread", "-Wl,-z,noseparate-code",
                        *flags, "-o", program.name, TESTS / "workloads" / workload / "main.c"],
                       check=True)
        return Path(program.name).read_bytes()


def elf() -> list[bytes]:
    return [program_of("awkward"), program_of("probed", "-s", "-rdynamic"),
            program_of("static_lock")]


SEEDS: dict[str, Callable[[], list[bytes]]] = {
    each.__name__: each for each in (ring, recording, bundle, kpi, elf, proc)}


def write_inputs(inputs: list[bytes], directory: Path) -> list[Path]:
    directory.mkdir(parents=True, exist_ok=True)
    paths = [directory / hashlib.sha1(data).hexdigest() for data in inputs]
    for path, data in zip(paths, inputs):
        path.write_bytes(data)
    return paths


def findings(target: str) -> list[bytes]:
    return unpacked(f"fuzz/{target}-*.xz")

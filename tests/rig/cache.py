# SPDX-License-Identifier: GPL-2.0-or-later
"""The cache outside the checkout.

An entry is a directory. It is built under a lock and another name and then renamed, so an entry
that exists is whole, and it never changes afterwards.
"""

import fcntl
import hashlib
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path


def root() -> Path:
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("SNAG_CACHE") or user_cache / "snag").resolve()


def digest(*inputs: object) -> str:
    """A short name for an entry that is made from these inputs."""
    return hashlib.sha256(repr(inputs).encode()).hexdigest()[:12]


@contextmanager
def locked(path: Path) -> Iterator[None]:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def entry(name: str, build: Callable[[Path], None]) -> Path:
    """Return the entry's directory, first having `build` fill it if it is missing."""
    final = root() / name
    if final.exists():
        return final
    with locked(final.with_name(f".{final.name}.lock")):
        if not final.exists():
            _build_atomically(final, build)
    return final


def _build_atomically(final: Path, build: Callable[[Path], None]) -> None:
    partial = final.with_name(f".{final.name}.partial")
    shutil.rmtree(partial, ignore_errors=True)  # left by a run that was killed
    partial.mkdir()
    try:
        build(partial)
        partial.rename(final)
    finally:
        shutil.rmtree(partial, ignore_errors=True)

# SPDX-License-Identifier: GPL-2.0-or-later
"""The disk that is made for each run: the checkout, the command, and the module index.

guest/supervise.sh finds it mounted at /run/rig.
"""

import os
import shlex
import shutil
from collections.abc import Iterator
from pathlib import Path

from . import ext4, kmod
from .host import CHECKOUT, GUEST_DIR, copy, output_of
from .kernel import Kernel
from .modules import Modules

ENVIRONMENT = (
    "HOME=/root",
    "LANG=C.UTF-8",
    "OUT=/run/rig/results/out",
    "PATH=/usr/sbin:/usr/bin:/sbin:/bin",
    "SNAG_DISK=/dev/vda",
    "SNAG_GUEST=1",
    "SNAG_SLOW_DISK=/dev/vdb",
)


def image(work_dir: Path, kernel: Kernel, modules: Modules, module: Path | None,
          command: list[str], env: list[str]) -> Path:
    tree = work_dir / "job"
    (tree / "results/out").mkdir(parents=True)
    _copy_checkout(tree / "checkout")
    modules.install(tree / "modules" / kernel.release, module)
    copy(GUEST_DIR / "supervise.sh", tree / "supervise.sh")
    (tree / "job.sh").write_bytes(os.fsencode(
        f"checkout={shlex.quote(str(CHECKOUT))}\n"
        f"output_tty=/dev/{kernel.arch.output_tty}\n"
        f"set -- {shlex.join([*ENVIRONMENT, *env, *command])}\n"))
    job_image = ext4.make_image(tree, work_dir / "job.img")
    shutil.rmtree(tree)
    return job_image


def _copy_checkout(target: Path) -> None:
    target.mkdir()
    for path in {*_sources(), *_build_products()}:
        try:
            if path.is_symlink() or path.is_file():
                copy(path, target / path.relative_to(CHECKOUT))
        except FileNotFoundError:
            pass  # a build that is running has removed its temporary file


def _sources() -> Iterator[Path]:
    listing = output_of("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard",
                        "--exclude=/build/", cwd=CHECKOUT)
    return (CHECKOUT / name for name in listing.split("\0") if name)


def _build_products() -> Iterator[Path]:
    for path in (CHECKOUT / "build").rglob("*"):
        if path.suffix == ".ko" or not path.is_relative_to(kmod.BUILD_ROOT):
            yield path

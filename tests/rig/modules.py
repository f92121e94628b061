# SPDX-License-Identifier: GPL-2.0-or-later
"""The guest's /lib/modules: the kernel's own modules, and depmod's index of them.

depmod runs on the host, and both the image and the index are cached.
"""

import gzip
import lzma
import os
import shutil
from functools import partial
from pathlib import Path

from . import cache, ext4
from .host import copy, output_of, say
from .kernel import Kernel

MODULE_SUFFIXES = (".ko", ".ko.gz", ".ko.xz", ".ko.zst")
DEPMOD_INPUTS = ("modules.builtin", "modules.builtin.modinfo", "modules.order")
# Over half of a distribution's modules, for hardware that the guest does not have.
SKIPPED = ("drivers/gpu/", "drivers/iio/", "drivers/media/", "drivers/net/ethernet/",
           "drivers/net/wireless/", "drivers/staging/", "sound/")
# What it takes to mount the root filesystem.
BOOT_MODULES = ("virtio_pci", "virtio_blk", "ext4")


class Modules:
    """`image` holds the directory /lib/modules/<release>/kernel."""

    def __init__(self, kernel: Kernel) -> None:
        self._kernel = kernel
        self._files = _find(kernel.modules) if kernel.modules else {}
        stamps = [(name, path.stat().st_mtime_ns) for name, path in self._files.items()]
        key = cache.digest(kernel.modules, stamps, Path(__file__).read_bytes(), ext4.FEATURES)
        self._name = f"modules/{kernel.release}-{key}"
        self._entry = cache.entry(self._name, self._build)
        self.image = self._entry / "modules.img"

    def install(self, target: Path, extra: Path | None) -> None:
        """Fill the guest's /lib/modules/<release>, but for what `image` holds."""
        shutil.copytree(self._index(extra), target)
        (target / "kernel").mkdir()
        if extra:
            copy(extra, target / "extra" / extra.name)

    def for_boot(self) -> list[Path]:
        """The modules for the initramfs, uncompressed. Their names sort in loading order."""
        return sorted((self._entry / "boot").iterdir())

    def _build(self, entry: Path) -> None:
        say(f"packing the modules of {self._kernel.release}")
        tree = entry / "tree"
        tree.mkdir()
        for name, path in self._files.items():
            copy(path.resolve(), tree / name)
        ext4.make_image(tree, entry / "modules.img")
        shutil.rmtree(tree)
        self._depmod(tree, None)
        (entry / "boot").mkdir()
        for order, path in enumerate(self._boot_order(tree)):
            _decompress(path, entry / f"boot/{order:02}-{path.name.partition('.')[0]}.ko")
        shutil.rmtree(tree)

    def _boot_order(self, root: Path) -> list[Path]:
        present = {path.name.partition(".")[0] for path in self._files.values()}
        wanted = [name for name in BOOT_MODULES if name in present]  # the rest are built in
        if not wanted:
            return []
        plan = output_of("modprobe", "--config", os.devnull, "--dirname", root, "--set-version",
                         self._kernel.release, "--show-depends", "--all", *wanted)
        return list(dict.fromkeys(Path(line.removeprefix("insmod ").strip())
                                  for line in plan.splitlines() if line.startswith("insmod ")))

    def _index(self, extra: Path | None) -> Path:
        """The index holds only a module's name, needs and aliases, so it outlives a rebuild."""
        traits = [extra.name, *(output_of("modinfo", "--field", field, extra)
                                for field in ("depends", "softdep", "alias"))] if extra else []
        return cache.entry(f"{self._name}-index-{cache.digest(traits)}",
                           partial(self._build_index, extra))

    def _build_index(self, extra: Path | None, entry: Path) -> None:
        for path in self._depmod(entry / "tree", extra).glob("modules.*"):
            path.rename(entry / path.name)
        shutil.rmtree(entry / "tree")

    def _depmod(self, root: Path, extra: Path | None) -> Path:
        directory = root / "lib/modules" / self._kernel.release
        directory.mkdir(parents=True)
        for name, path in self._files.items():
            link = directory / "kernel" / name
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(path)
        for name in DEPMOD_INPUTS:
            if self._kernel.modules and (self._kernel.modules / name).exists():
                copy(self._kernel.modules / name, directory / name)
        if extra:
            copy(extra, directory / "extra" / extra.name)
        output_of("depmod", "--config", os.devnull, "--basedir", root, self._kernel.release)
        return directory


def _find(tree: Path) -> dict[str, Path]:
    """The modules of an installed tree or a build tree, by their paths below kernel/."""
    paths = sorted(Path(directory, name) for directory, _, names in os.walk(tree)
                   for name in names if name.endswith(MODULE_SUFFIXES))
    named = {str(path.relative_to(tree)).removeprefix("kernel/"): path for path in paths}
    return {name: path for name, path in named.items()
            if not name.startswith(SKIPPED) and path.exists()}


def _decompress(source: Path, target: Path) -> None:
    if source.suffix == ".zst":
        output_of("zstd", "--decompress", source.resolve(), "-o", target)
    elif source.suffix == ".xz":
        target.write_bytes(lzma.decompress(source.read_bytes()))
    elif source.suffix == ".gz":
        target.write_bytes(gzip.decompress(source.read_bytes()))
    else:
        shutil.copyfile(source, target)

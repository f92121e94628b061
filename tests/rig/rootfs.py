# SPDX-License-Identifier: GPL-2.0-or-later
"""The guest's root filesystem: a cached image of some of the host's installed packages.

For another architecture, or to add packages that the host lacks, they are all downloaded.
"""

import os
import shutil
import stat
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from . import apt, cache, cross, ext4
from .apt import dependency_names
from .arch import HOST, Arch
from .host import GUEST_DIR, RigError, copy, output_of, say, tool

SKIPPED = ("/usr/share/doc/", "/usr/share/info/", "/usr/share/locale/", "/usr/share/man/")
MERGED_USR_LINKS = ("bin", "sbin", "lib", "lib32", "lib64")
DIRECTORIES = ("dev", "mnt", "proc", "root", "run", "sys", "tmp", "var/tmp", "usr/lib/modules")
# Files that installation scripts would have written, or that would describe the host.
ETC_FILES = {
    "group": "root:x:0:\nnogroup:x:65534:\n",
    "hosts": "127.0.0.1 localhost guest\n::1 localhost\n",
    "nsswitch.conf": "passwd: files\ngroup: files\nhosts: files\n",
    "passwd": "root:x:0:0::/root:/bin/bash\nnobody:x:65534:65534::/nonexistent:/bin/false\n",
}


@dataclass(frozen=True)
class Package:
    name: str  # with its architecture, where dpkg needs that to tell packages apart
    version: str
    depends: list[list[str]]


@dataclass(frozen=True)
class Root:
    image: Path
    busybox: Path  # for the initramfs


def get(arch: Arch, extra_packages: list[str], download: bool) -> Root:
    if arch == HOST and not download:
        return Root(_native_image(extra_packages), Path(tool("busybox")))
    packages = [word for word in _listed() if not word.endswith("?")] + extra_packages
    key = cache.digest(packages, Path(__file__).read_bytes(), ext4.FEATURES)
    entry = cache.entry(f"rootfs/{arch.debian_name}-{key}", partial(_download, arch, packages))
    return Root(entry / "root.img", entry / "busybox")


def _native_image(extra_packages: list[str]) -> Path:
    installed = _installed()
    packages = _closure(_wanted(installed, extra_packages), installed)
    key = cache.digest(packages, Path(__file__).read_bytes(), ext4.FEATURES)
    return cache.entry(f"rootfs/{key}", partial(_build, packages)) / "root.img"


def _installed() -> dict[str, Package]:
    """The host's native packages, by their own names and by the names that they provide."""
    fields = ("${db:Status-Status}\t${Architecture}\t${Package}\t${binary:Package}\t${Version}\t"
              "${Pre-Depends},${Depends}\t${Provides}\n")
    native = output_of("dpkg", "--print-architecture").strip()
    packages: dict[str, Package] = {}
    for line in output_of("dpkg-query", "--show", "--showformat", fields).splitlines():
        status, arch, name, full_name, version, depends, provides = line.split("\t")
        if status == "installed" and arch in (native, "all"):
            packages[name] = Package(full_name, version, dependency_names(depends))
            for (virtual,) in dependency_names(provides):
                packages.setdefault(virtual, packages[name])
    return packages


def _listed() -> list[str]:
    lines = (GUEST_DIR / "packages.txt").read_text().splitlines()
    return [word for line in lines for word in line.partition("#")[0].split()]


def _wanted(installed: dict[str, Package], extra_packages: list[str]) -> list[str]:
    words = _listed()
    required = [word for word in words if not word.endswith("?")] + extra_packages
    missing = [name for name in required if name not in installed]
    if missing:
        raise RigError(f"the guest needs packages that the host lacks: install {' '.join(missing)}")
    return required + [word[:-1] for word in words if word.endswith("?") and word[:-1] in installed]


def _closure(names: list[str], installed: dict[str, Package]) -> list[Package]:
    found: dict[str, Package] = {}
    pending = list(names)
    while pending:
        package = installed[pending.pop()]
        if package.name not in found:
            found[package.name] = package
            for choices in package.depends:
                pending += [choice for choice in choices if choice in installed][:1]
    return [found[name] for name in sorted(found)]


def _build(packages: list[Package], entry: Path) -> None:
    say(f"building the guest's root filesystem from {len(packages)} packages")
    tree = entry / "tree"
    _lay_out(tree)
    files = _files(packages)
    for path in files | _bytecode(files) | _alternatives(files) | {Path("/etc/ld.so.cache")}:
        _add(path, tree / path.relative_to("/"))
    _pack(tree, entry)


def _download(arch: Arch, packages: list[str], entry: Path) -> None:
    say(f"fetching the guest's root filesystem for {arch.debian_name}")
    unpacked, tree = entry / "unpacked", entry / "tree"
    apt.unpack_with_dependencies(cross.SUITES, arch.debian_name, packages, unpacked)
    _lay_out(tree)
    for path in sorted(unpacked.rglob("*")):
        name = path.relative_to(unpacked)
        if not f"/{name}".startswith(SKIPPED):
            _add(path, tree / name)
    shutil.rmtree(unpacked)
    (tree / "usr/bin/awk").symlink_to("mawk")
    # The host's Python is of the same suite, and bytecode suits every architecture.
    output_of("/usr/bin/python3", "-m", "compileall", "-q", "-s", tree, "-p", "/",
              *tree.glob("usr/lib/python3.*"))
    copy(tree / "bin/busybox", entry / "busybox")
    _pack(tree, entry)


def _pack(tree: Path, entry: Path) -> None:
    for name, text in ETC_FILES.items():
        (tree / "etc" / name).write_text(text)
    ext4.make_image(tree, entry / "root.img")
    shutil.rmtree(tree)


def _lay_out(tree: Path) -> None:
    for name in (*DIRECTORIES, "etc"):
        (tree / name).mkdir(parents=True)
    for name in MERGED_USR_LINKS:
        (tree / "usr" / name).mkdir(exist_ok=True)
        (tree / name).symlink_to(f"usr/{name}")
    (tree / "var/tmp").chmod(0o1777)
    (tree / "var/run").symlink_to("/run")
    (tree / "etc/mtab").symlink_to("/proc/self/mounts")


def _canonical(path: Path) -> Path:
    """Resolve the directories of a path, but not a symbolic link at its end."""
    return path.parent.resolve() / path.name


def _files(packages: list[Package]) -> set[Path]:
    listing = output_of("dpkg-query", "--listfiles", *(package.name for package in packages))
    return {_canonical(Path(line)) for line in listing.splitlines()
            if line.startswith("/") and not line.startswith(SKIPPED)}


def _bytecode(files: Iterable[Path]) -> set[Path]:
    """No package owns Python's compiled files, and compiling under emulation takes seconds."""
    sources = {(path.parent, path.stem) for path in files if path.suffix == ".py"}
    return {compiled for directory in {directory for directory, _ in sources}
            for compiled in directory.glob("__pycache__/*.pyc")
            if (directory, compiled.name.partition(".")[0]) in sources}


def _alternatives(files: set[Path]) -> set[Path]:
    """Both links of each alternative, such as awk, that leads to one of the files."""
    links: set[Path] = set()
    for link in (*Path("/usr/bin").iterdir(), *Path("/usr/sbin").iterdir()):
        if link.is_symlink() and link.readlink().is_relative_to("/etc/alternatives"):
            if link.resolve() in files:
                links |= {link, link.readlink()}
    return links


def _add(source: Path, target: Path) -> None:
    # A file in a directory that the user may not read does not "exist".
    if os.path.lexists(target) or not os.path.lexists(source):
        return
    if source.is_symlink():
        copy(source, target)
    elif source.is_dir():
        target.mkdir(parents=True)
    elif source.is_file() and os.access(source, os.R_OK):
        copy(source, target)
        # The copy belongs to whoever runs the rig: a setuid `mount` would lose root.
        target.chmod(target.stat().st_mode & ~(stat.S_ISUID | stat.S_ISGID))

# SPDX-License-Identifier: GPL-2.0-or-later
"""Download Debian packages with a private apt state.

The mirrors come from the host's apt sources, and apt checks the signatures. Nothing is installed,
and the host's own package lists stay as they are.
"""

import re
import shutil
from collections.abc import Iterable
from pathlib import Path

from .host import RigError, output_of

KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
DEBIAN_SUITE = re.compile(r"(bullseye|bookworm|trixie|forky|sid|(old|un)?stable|testing)"
                          r"(-security)?")
# Prefer backports, where a caller lists them, to the suite that they extend.
PREFERENCES = "Package: linux-*\nPin: release n=*-backports\nPin-Priority: 500\n"


def _host_mirror(security: bool) -> str | None:
    """The host's mirror of Debian's main archive, or of its security archive."""
    query = ("indextargets", "--format", "$(RELEASE) $(COMPONENT) $(REPO_URI)")
    # Origin tells Debian from a vendor with the same suite names, but needs fetched lists.
    targets = (output_of("apt-get", *query, "Origin: Debian")
               or output_of("apt-get", *query, "--no-release-info"))
    for line in targets.splitlines():
        suite, component, uri = line.split(" ", 2)
        if (DEBIAN_SUITE.fullmatch(suite) and component == "main"
                and suite.endswith("-security") == security):
            return uri
    return None


def dependency_names(field: str) -> list[list[str]]:
    """Parse a Depends or Provides field into lists of alternatives, without versions."""
    return [[re.split(r"[\s:(]", choice.strip())[0] for choice in clause.split("|")]
            for clause in field.split(",") if clause.strip()]


class Archive:
    """Some suites of the Debian archive, with apt's state kept in `state_dir`."""

    def __init__(self, state_dir: Path, suites: Iterable[str], arch: str) -> None:
        self._dir = state_dir
        (state_dir / "lists/partial").mkdir(parents=True)
        (state_dir / "archives/partial").mkdir(parents=True)
        (state_dir / "empty").mkdir()
        (state_dir / "sources.list").write_text(self._sources(suites))
        (state_dir / "preferences").write_text(PREFERENCES)
        # Proxies and the like are inherited. Hooks are not: they act on the host's state.
        (state_dir / "apt.conf").write_text(f"""
            #clear APT::Update;
            #clear APT::Architectures;
            APT::Architecture "{arch}";
            Acquire::Languages "none";
            Acquire::Retries "3";
            Dir::Cache "{state_dir}";
            Dir::Cache::pkgcache "pkgcache.bin";
            Dir::Etc::SourceList "{state_dir}/sources.list";
            Dir::Etc::SourceParts "{state_dir}/empty";
            Dir::Etc::Preferences "{state_dir}/preferences";
            Dir::Etc::PreferencesParts "{state_dir}/empty";
            APT::Default-Release "";
            Dir::State::Lists "{state_dir}/lists";
            Dir::State::Status "/dev/null";
        """)
        self._run("apt-get", "update", "--error-on=any")

    @staticmethod
    def _sources(suites: Iterable[str]) -> str:
        mirrors = {suite: _host_mirror(suite.endswith("-security")) for suite in suites}
        if not any(mirrors.values()):
            raise RigError(f"the host's apt sources have no mirror for {' or '.join(mirrors)}")
        return "".join(f"deb [signed-by={KEYRING}] {uri} {suite} main\n"
                       for suite, uri in mirrors.items() if uri)

    def _run(self, name: str, *args: str) -> str:
        return output_of(name, "-c", self._dir / "apt.conf", *args, cwd=self._dir)

    def depends(self, package: str) -> list[str]:
        """The first choice for each dependency of the package's newest version."""
        record = self._run("apt-cache", "show", "--no-all-versions", package)
        field = re.search(r"^Depends: (.*)", record, re.M)
        return [choices[0] for choices in dependency_names(field[1])] if field else []

    def unpack(self, packages: Iterable[str], target: Path) -> None:
        self._run("apt-get", "download", *packages)
        _extract(self._dir, target)

    def unpack_closure(self, packages: Iterable[str], target: Path) -> None:
        self._run("apt-get", "install", "--download-only", "--no-install-recommends", "--yes",
                  "-o", "Debug::NoLocking=1", "-o", f"Dir::Cache::archives={self._dir}/archives",
                  *packages)
        _extract(self._dir / "archives", target)


def _extract(directory: Path, target: Path) -> None:
    for deb in sorted(directory.glob("*.deb")):
        output_of("dpkg-deb", "--extract", deb, target)
        deb.unlink()


def unpack_with_dependencies(suites: Iterable[str], arch: str, packages: Iterable[str],
                             tree: Path) -> None:
    Archive(tree / "apt", suites, arch).unpack_closure(packages, tree)
    shutil.rmtree(tree / "apt")

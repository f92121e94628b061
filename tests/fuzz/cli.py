# SPDX-License-Identifier: GPL-2.0-or-later
"""Run the fuzz targets that `make fuzzers` has built, one after another."""

import argparse
import os
import re
import subprocess
import tempfile

from .seeds import SEEDS, TESTS, findings, write_inputs

BUILT = TESTS.parent / "build/fuzz"
MAX_BYTES = {"recording": 1 << 19, "bundle": 1 << 18, "elf": 1 << 16}
USUAL_MAX_BYTES = 8192
# For one input.
TIMEOUT_S = 25
MEMORY_MB = 2048


def fuzz(target: str, seconds: int) -> bool:
    """Its corpus is kept for the next run."""
    corpus, log = BUILT / "corpus" / target, BUILT / f"{target}.log"
    write_inputs([*SEEDS[target](), *findings(target)], corpus)
    with log.open("w") as output, tempfile.TemporaryDirectory(dir="/dev/shm") as scratch:
        status = subprocess.run(
            [BUILT / f"fuzz_{target}", corpus, f"-max_total_time={seconds}", "-close_fd_mask=3",
             f"-max_len={MAX_BYTES.get(target, USUAL_MAX_BYTES)}", f"-timeout={TIMEOUT_S}",
             f"-rss_limit_mb={MEMORY_MB}", f"-artifact_prefix={BUILT}/{target}-"],
            stderr=output, env={**os.environ, "TMPDIR": scratch}).returncode
    done = re.search(r"#(\d+)\s+DONE\s+cov: (\d+)", log.read_text(errors="replace"))
    if status or not done:
        print(f"not ok - {target}: see {log}", flush=True)
        return False
    print(f"ok - {target}: {done[1]} inputs in {seconds} s, {done[2]} edges", flush=True)
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=600, help="for each target")
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=", ".join(SEEDS))
    options = parser.parse_args()
    if set(options.targets) - set(SEEDS):
        parser.error(f"the targets are {', '.join(SEEDS)}")
    return 0 if all([fuzz(target, options.seconds) for target in options.targets or SEEDS]) else 1

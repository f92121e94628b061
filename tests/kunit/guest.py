# SPDX-License-Identifier: GPL-2.0-or-later
"""The guest's half of tests/kunit/run: the KUnit suites, then the real module under the checkers.

The rig reads the kernel log afterwards, and fails the run on any checker's report.
"""

import os
import re
import sqlite3
import subprocess
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

RECORDING = "/tmp/recording.snag"
FORK_STORM = "for _ in 1 2; do while [ ! -e /tmp/calm ]; do (:); done & done; wait"

KUNIT_LINE = re.compile(r" {4}(?:# Subtest: (?P<suite>\w+)|1\.\.(?P<plan>\d+)"
                        r"|(?P<verdict>ok|not ok) \d+ (?:- )?(?P<case>.*))")
KMSG_RECORD_BYTES = 8192


def run(*command: str) -> str:
    return subprocess.check_output(command, text=True)


def log_during(*command: str) -> Iterator[str]:
    """The kernel's messages as they come, since the suites take minutes under emulation."""
    log = os.open("/dev/kmsg", os.O_RDONLY | os.O_NONBLOCK)
    os.lseek(log, 0, os.SEEK_END)
    with subprocess.Popen(command) as process:
        while True:
            ended = process.poll() is not None
            try:
                yield os.read(log, KMSG_RECORD_BYTES).decode().partition(";")[2].split("\n")[0]
            except BlockingIOError:
                if ended:
                    break
                time.sleep(1)
    os.close(log)


def run_kunit(module: str) -> bool:
    """The suites run as their module loads, and report in the kernel log."""
    suite, planned, passed = "", 0, 0
    for message in log_during("insmod", module):
        line = KUNIT_LINE.fullmatch(message)
        if not line:
            print(f"# {message}")
            continue
        suite = line["suite"] or suite
        planned += int(line["plan"] or 0)
        if line["verdict"]:
            print(f"{line['verdict']} - {suite}: {line['case']}")
            passed += line["verdict"] == "ok"
    run("rmmod", module)
    if not 0 < planned == passed:
        print(f"not ok - KUnit passed {passed} of {planned} cases")
    return 0 < planned == passed


def module_users() -> int:
    return int(Path("/sys/module/snag/refcnt").read_text())


def record(*target: str) -> None:
    run("build/snag", "record", "--backend", "kmod", "--force", "-o", RECORDING, *target)


def ask(query: str) -> list[object]:
    with closing(sqlite3.connect(RECORDING)) as recording:
        return [row[0] for row in recording.execute(query)]


def every_kind_of_wait_is_recorded() -> None:
    record("--", "sh", "-c", "echo | build/workloads/waits")
    kinds = set(ask("SELECT kind FROM waits"))
    assert kinds >= {"futex", "pipe", "socket", "epoll", "timer"}, kinds


@contextmanager
def fork_storm() -> Iterator[None]:
    with subprocess.Popen(["sh", "-c", FORK_STORM]):
        try:
            yield
        finally:
            Path("/tmp/calm").touch()
    Path("/tmp/calm").unlink()


def fork_storm_is_recorded_with_the_whole_host() -> None:
    with fork_storm():
        record("--all", "-d", "5s", "-i", "250ms")
    assert len(ask("SELECT DISTINCT tid FROM thread_states WHERE comm = 'sh'")) > 10
    assert not ask("SELECT reason FROM losses WHERE reason = 'thread-table-full'")


def killed_reader_lets_go_of_the_module() -> None:
    command = ["build/snag", "record", "--backend", "kmod", "--all", "-o", "/tmp/killed.snag"]
    with fork_storm(), subprocess.Popen(command) as reader:
        while "/dev/snag" not in Path(f"/proc/{reader.pid}/maps").read_text():
            assert reader.poll() is None
            time.sleep(0.1)
        time.sleep(1)
        reader.kill()
    assert module_users() == 0


def module_unloads() -> None:
    run("rmmod", "snag")


def lockdep_watched_to_the_end() -> None:
    """It turns itself off after its first report, and when one of its tables fills."""
    assert re.search(r"debug_locks: +1", Path("/proc/lockdep_stats").read_text())


def check(test: Callable[[], None]) -> bool:
    name = f"snag.ko: {test.__name__}"
    try:
        test()
    except Exception:
        print(f"not ok - {name}", re.sub(r"(?m)^", "# ", traceback.format_exc()), sep="\n")
        return False
    print(f"ok - {name}")
    return True


def main() -> int:
    results = [run_kunit(sys.argv[1])]
    run("modprobe", "snag")
    tests: list[Callable[[], None]] = [
        every_kind_of_wait_is_recorded,
        fork_storm_is_recorded_with_the_whole_host,
        killed_reader_lets_go_of_the_module,
        module_unloads,
        lockdep_watched_to_the_end,
    ]
    results += map(check, tests)
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())

# SPDX-License-Identifier: GPL-2.0-or-later
"""The guest's half of tests/kunit/run: the KUnit suites, then the real module under the checkers.

The rig reads the kernel log afterwards, and fails the run on any checker's report.
"""

import errno
import fcntl
import mmap
import os
import re
import sqlite3
import struct
import subprocess
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

# From sensor/device.h and kmod/device.c.
IOCTL_START = 0xC008B750
IOCTL_VERSION = 0x8008B751
MAX_SESSIONS = 8

RECORDING = "/tmp/recording.snag"
FORK_STORM = "for _ in 1 2; do while [ ! -e /tmp/calm ]; do (:); done & done; wait"
# kmemleak takes younger objects for ones that are still being set up.
KMEMLEAK_MIN_AGE_S = 5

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


@contextmanager
def session() -> Iterator[int]:
    device = os.open("/dev/snag", os.O_RDWR)
    try:
        fcntl.ioctl(device, IOCTL_START, fcntl.ioctl(device, IOCTL_VERSION, bytes(8)))
        yield device
    finally:
        os.close(device)


@contextmanager
def refused(code: int) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        assert error.errno == code, error
    else:
        raise AssertionError(f"expected {errno.errorcode[code]}")


def module_users() -> int:
    return int(Path("/sys/module/snag/refcnt").read_text())


def only_the_consumer_page_maps_writable() -> None:
    with session() as device:
        ring_bytes = struct.unpack("II", fcntl.ioctl(device, IOCTL_VERSION, bytes(8)))[1]
        whole = 2 * mmap.PAGESIZE + 2 * ring_bytes
        mmap.mmap(device, mmap.PAGESIZE).close()
        mmap.mmap(device, whole, prot=mmap.PROT_READ).close()
        with refused(errno.EPERM):
            mmap.mmap(device, 2 * mmap.PAGESIZE)
        with refused(errno.EPERM):
            mmap.mmap(device, mmap.PAGESIZE, offset=mmap.PAGESIZE)
        with refused(errno.EINVAL):
            mmap.mmap(device, whole, prot=mmap.PROT_READ, offset=mmap.PAGESIZE)
        with refused(errno.EINVAL):
            mmap.mmap(device, mmap.PAGESIZE, flags=mmap.MAP_PRIVATE)


def sessions_are_limited_and_given_back(depth: int = 0) -> None:
    if depth == MAX_SESSIONS:
        with refused(errno.EUSERS), session():
            pass
        return
    with session():
        sessions_are_limited_and_given_back(depth + 1)
    assert module_users() == depth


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


def kmemleak_finds_nothing() -> None:
    time.sleep(KMEMLEAK_MIN_AGE_S)
    kmemleak = Path("/sys/kernel/debug/kmemleak")
    # An object is suspect only once two scans have found it unchanged.
    for _ in range(2):
        kmemleak.write_text("scan")
    assert not kmemleak.read_text(), kmemleak.read_text()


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
        only_the_consumer_page_maps_writable,
        sessions_are_limited_and_given_back,
        every_kind_of_wait_is_recorded,
        fork_storm_is_recorded_with_the_whole_host,
        killed_reader_lets_go_of_the_module,
        module_unloads,
        lockdep_watched_to_the_end,
    ]
    if "kmemleak=on" in Path("/proc/cmdline").read_text():
        tests.append(kmemleak_finds_nothing)
    results += map(check, tests)
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())

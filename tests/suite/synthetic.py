# SPDX-License-Identifier: GPL-2.0-or-later
"""Recordings made from figures, so that a verdict can be tested without a clock."""

import contextlib
import re
import sqlite3

from .support import CHECKOUT

# 14:02:00 UTC.
START_WALL_S = 1_700_000_000 // 86400 * 86400 + 14 * 3600 + 120
TICKS = 20
SLOW = range(8, 14)


def words(name):
    text = (CHECKOUT / "sensor/vocabulary.h").read_text()
    return re.findall(r'"(.*?)"', re.search(rf"#define SNAG_{name}S\(X\)(.*?)\n\n", text, re.S)[1])


WORDS = {name: words(name.upper()) for name in ("state", "kind", "op", "how", "role", "side")}


def word(name, text):
    return WORDS[name].index(text)


class Synthetic:
    """A figure is a number, a pair for (normal, slow) ticks, or a function of the tick."""

    def __init__(self, path, ticks=TICKS, start_s=0, slow=SLOW, boot="boot"):
        self.path, self.ticks, self.slow = path, ticks, slow
        self.db = sqlite3.connect(path)
        self.db.execute("PRAGMA synchronous = OFF")
        for part in ("schema", "views"):
            self.db.executescript((CHECKOUT / f"userspace/store/{part}.sql").read_text())
        self.db.executescript("PRAGMA application_id = 0x736e6167; PRAGMA user_version = 1;")
        self.add("meta", "boot_id", boot)
        for name, texts in WORDS.items():
            for number, text in enumerate(texts):
                self.add("words", name, number, text)
        for tick in range(ticks):
            self.add("ticks", tick + 1, tick * 10**9, (tick + 1) * 10**9,
                     (START_WALL_S + start_s + tick + 1) * 10**9)

    def add(self, table, *values):
        marks = ", ".join("?" * len(values))
        return self.db.execute(f"INSERT INTO {table} VALUES ({marks})", values).lastrowid

    def each_tick(self, *figures):
        for tick in range(self.ticks):
            yield tick + 1, *(figure(tick) if callable(figure) else
                              figure[tick in self.slow] if isinstance(figure, tuple) else figure
                              for figure in figures)

    def thread(self, pid, tid, comm, run_ms=0, queue_ms=0, role="target", kernel=False,
               alive=None):
        thread = self.add("threads", None, pid, tid, comm, tid, word("role", role), kernel)
        for tick, run, queue in self.each_tick(run_ms, queue_ms) if role != "bystander" else ():
            if alive is None or tick - 1 in alive:
                self.add("state_rows", tick, thread, int(run * 1e6), int(queue * 1e6),
                         int((1000 - run - queue) * 1e6), 0, 0, None, 0)
        return thread

    def resource(self, kind, name, side="none", disk=None):
        service = name if side != "none" else None
        return self.add("resources", None, kind, name, 0, None, service, word("side", side), disk,
                        None, None, None)

    def wait(self, thread, kind, resource, ms, count=100, waker=None, how="thread", op="none",
             state="sleep"):
        for tick, time, number in self.each_tick(ms, count):
            if time:
                self.add("wait_rows", tick, thread, word("state", state), word("kind", kind),
                         word("op", op), resource, waker, word("how", how), int(time * 1e6), number,
                         0, 0, 0, 0)

    def queued(self, thread, cpu, holder, ms, count=100):
        for tick, time, number in self.each_tick(ms, count):
            if time:
                self.add("cpu_rows", tick, thread, cpu, holder, int(time * 1e6), number,
                         0, 0, 0, 0)

    def io(self, thread, disk, requests, latency_ms=1):
        for tick, number, latency in self.each_tick(requests, latency_ms):
            if number:
                self.add("io_rows", tick, thread, disk, word("op", "write"), 8 * number, number,
                         int(number * latency * 1e6), number, 0, 0, 0, 0)

    def close(self):
        with contextlib.closing(self.db):
            self.db.commit()
        return self.path

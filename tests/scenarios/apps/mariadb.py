# SPDX-License-Identifier: GPL-2.0-or-later
"""MariaDB, a thread for each connection, under sysbench in an open loop."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from .. import faults, storage
from ..application import Application, Scenario
from ..load import Benchmark, Load
from ..system import Process, await_port, expect, hear, shell, spawn, tell
from ..truth import Expected

PORT = 3306
CLIENT = ("mariadb", "--no-defaults", "--host=127.0.0.1", "--skip-ssl", "--batch", "--unbuffered",
          "--skip-column-names")
# Pareto's distribution makes row 1 hot: most transactions update it.
SYSBENCH = ("sysbench", "oltp_read_write", "--mysql-host=127.0.0.1", "--mysql-user=root",
            "--table-size=1000", "--rand-type=pareto", "--point-selects=2", "--range-selects=off",
            "--delete-inserts=0")
REPORT = re.compile(r"tps: ([\d.]+) .* lat \(ms,\d+%\): ([\d.]+)")


def _sysbench(per_s: int) -> Process:
    return spawn(*SYSBENCH, "--threads=6", f"--rate={per_s}", "--time=0", "--report-interval=1",
                 "--percentile=50", "run", piped=True)


def _parse(line: str) -> tuple[float, float] | None:
    found = REPORT.search(line)
    return (float(found[1]), float(found[2]) / 1000) if found else None


class MariaDB(Application):
    name = "mariadb"
    rate, max_rate = 15, 30

    def start(self) -> Load:
        storage.mount_ext4()
        faults.make_archive()
        data = storage.DATA / "mysql"
        data.mkdir()
        # Without accounts it needs no system tables, which take long to make.
        server = self.serve("mariadbd", "--no-defaults", "--user=root", f"--datadir={data}",
                            "--skip-grant-tables", "--skip-name-resolve", "--socket=/tmp/mysql",
                            "--bind-address=127.0.0.1", "--innodb-log-file-size=32M",
                            "--log-error=/tmp/mariadb.log")
        await_port(server, PORT)
        self._session = spawn(*CLIENT, piped=True)
        tell(self._session, "CREATE DATABASE sbtest; SELECT tid FROM "
                            "information_schema.processlist WHERE id = connection_id();")
        self._session_tid = int(hear(self._session))
        shell(" ".join([*SYSBENCH, "prepare"]))
        return Benchmark(_sysbench, _parse)

    def faults(self) -> list[Scenario]:
        return [Scenario("disk-neighbour", partial(faults.disk_neighbour, "lock")),
                Scenario("row-lock", self._row_lock),
                Scenario("cpu-neighbour", partial(faults.cpu_neighbour, "lock"))]

    @contextmanager
    def _row_lock(self) -> Iterator[Expected]:
        """A session holds the hot row for most of each second."""
        hold = ("BEGIN; UPDATE sbtest.sbtest1 SET k = k + 1 WHERE id = 1; DO sleep(0.9); COMMIT; "
                "DO sleep(0.05);")
        tell(self._session, hold * faults.FAULT_S + "SELECT 'done';")
        yield Expected("lock", tids=[self._session_tid])
        expect(self._session, "done")

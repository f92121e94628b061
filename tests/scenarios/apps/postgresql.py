# SPDX-License-Identifier: GPL-2.0-or-later
"""PostgreSQL, a process for each connection, under pgbench in an open loop."""

import re
import subprocess
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .. import faults, remote, storage
from ..application import Application, Scenario
from ..load import Benchmark, Load
from ..system import Process, await_ready, expect, hear, shell, spawn, tell
from ..truth import Expected

BIN = Path("/usr/lib/postgresql/15/bin")
USER = "nobody"
DATA = Path("/var/tmp/postgresql")
WAL_MOUNT = Path("/mnt/wal")
CONNECTION = ("--host=127.0.0.1", f"--username={USER}", "postgres")
REPORT = re.compile(r"progress: .* ([\d.]+) tps, lat ([\d.]+) ms")
# pgbench picks among 100,000 accounts for each branch. These are enough, and quick to make.
ACCOUNTS = 5000
SCRIPT = Path("/tmp/payment.sql")
PAYMENT = f"""\\set aid random(1, {ACCOUNTS})
BEGIN;
UPDATE pgbench_accounts SET abalance = abalance + 1 WHERE aid = :aid;
SELECT abalance FROM pgbench_accounts WHERE aid = :aid;
INSERT INTO pgbench_history (aid, delta, mtime) VALUES (:aid, 1, CURRENT_TIMESTAMP);
END;
"""


def _pgbench(per_s: int) -> Process:
    return spawn(BIN / "pgbench", "--no-vacuum", f"--file={SCRIPT}", "--protocol=prepared",
                 "--client=4", f"--rate={per_s}", "--time=86400", "--progress=1", *CONNECTION,
                 piped=True)


def _parse(line: str) -> tuple[float, float] | None:
    found = REPORT.search(line)
    return (float(found[1]), float(found[2]) / 1000) if found else None


def _accepts() -> bool:
    return not subprocess.run([BIN / "pg_isready", "--quiet", *CONNECTION[:-1]]).returncode


class Postgres(Application):
    rate, max_rate = 20, 40

    @abstractmethod
    def mount_wal(self) -> None:
        """Mount the storage of the write-ahead log on WAL_MOUNT."""

    def start(self) -> Load:
        WAL_MOUNT.mkdir()
        self.mount_wal()
        WAL_MOUNT.chmod(0o777)
        Path("/dev/shm").chmod(0o1777)
        shell(f"{BIN}/initdb --no-sync --no-locale --auth=trust --waldir={WAL_MOUNT}/wal {DATA}",
              user=USER)
        server = self.serve(BIN / "postgres", "-D", DATA, "--unix-socket-directories=/tmp",
                            "--listen-addresses=127.0.0.1", "--log-min-messages=panic", user=USER)
        await_ready(server, _accepts)
        shell(f"{BIN}/pgbench --initialize --init-steps=tp {' '.join(CONNECTION)}")
        self._session = spawn(BIN / "psql", "--quiet", "--tuples-only", "--no-align", *CONNECTION,
                              piped=True)
        tell(self._session,
             f"INSERT INTO pgbench_accounts SELECT n, 1, 0 FROM generate_series(1, {ACCOUNTS}) n;"
             "VACUUM ANALYZE pgbench_accounts; CHECKPOINT; SELECT pg_backend_pid();")
        self._session_pid = int(hear(self._session))
        SCRIPT.write_text(PAYMENT)
        shell("sync")
        return Benchmark(_pgbench, _parse)


class PostgresOnLvm(Postgres):
    name = "postgresql"

    def mount_wal(self) -> None:
        self._device = storage.DelayedDevice()
        self._volume = Path("/dev/mapper/pg-wal")
        config = "--config 'devices/obtain_device_list_from_udev=0 activation/monitoring=0'"
        shell(f"""vgcreate {config} --devices {self._device.path} pg {self._device.path}
            lvcreate {config} --devices {self._device.path} --zero n --size 512M --name wal pg
            mkfs.xfs -q {self._volume}
            modprobe xfs
            mount -t xfs {self._volume} {WAL_MOUNT}""")

    def faults(self) -> list[Scenario]:
        return [Scenario("long-transaction", self._long_transaction),
                Scenario("slow-wal", self._slow_wal)]

    @contextmanager
    def _long_transaction(self) -> Iterator[Expected]:
        tell(self._session, "BEGIN; LOCK TABLE pgbench_accounts IN SHARE MODE;"
                            f"SELECT 'done' FROM pg_sleep({faults.FAULT_S}); COMMIT;")
        yield Expected("lock", pids=[self._session_pid])
        expect(self._session, "done")

    @contextmanager
    def _slow_wal(self) -> Iterator[Expected]:
        with self._device.slowed():
            yield Expected("disk", storage.names_of(self._volume) + self._device.names(),
                           earlier_causes=["lock", "kernel"])


class PostgresOnNfs(Postgres):
    name = "postgresql-nfs"
    controls = ("steady", "rising")

    def mount_wal(self) -> None:
        remote.create()
        shell("""modprobe -a nfsd nfsv4
            mkdir -p /srv/export /var/lib/nfs/v4recovery
            touch /var/lib/nfs/etab /var/lib/nfs/rmtab
            mount -t tmpfs export /srv/export""")
        shell(f"""{' '.join(remote.ENTER)} sh -ec '
            mount -t nfsd nfsd /proc/fs/nfsd
            exportfs -i -o rw,fsid=0,no_root_squash {remote.LOCAL_ADDRESS}:/srv/export
            rpc.mountd --no-nfs-version 3 >/dev/null 2>&1
            rpc.nfsd --no-nfs-version 3 --grace-time 10 2'""")
        shell(f"mount -t nfs4 {remote.ADDRESS}:/ {WAL_MOUNT}")

    def faults(self) -> list[Scenario]:
        return [Scenario("stall", self._stall)]

    @contextmanager
    def _stall(self) -> Iterator[Expected]:
        with remote.stalled():
            yield Expected("network-storage", [str(WAL_MOUNT), remote.ADDRESS],
                           earlier_causes=["lock", "kernel"])

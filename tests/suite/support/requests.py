# SPDX-License-Identifier: GPL-2.0-or-later
"""Starting line_server.py, calling it with one's own clock, and reading what snag made of it."""

import json
import socket
import sys
import threading
import time
from pathlib import Path

from .harness import Case, rows, shell
from .waiting import wait_until

# Of the client's own clock.
SHARE, FLOOR_NS = 0.1, 100_000

# A client that itself takes longer over one request was held up, as when a guest's CPUs take turns.
HELD_UP_NS = 8_000_000

TCP_INFO_WITH_DATA_SEGMENTS_BYTES = 160


def counts_data_segments():
    """Only then can the /proc sampler estimate response times."""
    with socket.socket() as any_socket:
        return len(any_socket.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, 512)
                   ) >= TCP_INFO_WITH_DATA_SEGMENTS_BYTES


def own_time_ns():
    """This thread's time on a CPU, or waiting for one."""
    schedstat = Path(f"/proc/self/task/{threading.get_native_id()}/schedstat").read_text()
    return time.thread_time_ns() + int(schedstat.split()[1])


class Client:
    """One connection. `times_ns` has the time to each answer's first byte."""

    def __init__(self, server, wrap=lambda plain: plain):
        self.socket = socket.socket(server.family)
        if server.family != socket.AF_UNIX:
            self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.socket.connect(server.address)
        self.socket = wrap(self.socket)
        self.times_ns, self.most_own_ns = [], 0

    def tell(self, line):
        self.socket.sendall(line.encode() + b"\n")

    def ask(self, line, times=1):
        for _ in range(times):
            own_ns, began_ns = own_time_ns(), time.monotonic_ns()
            self.tell(line)
            assert self.socket.recv(4096)
            self.times_ns.append(time.monotonic_ns() - began_ns)
            self.most_own_ns = max(self.most_own_ns, own_time_ns() - own_ns)
        return self


def totals(path, service, side="server"):
    sums = ", ".join(f"sum({name}) AS {name}" for name in (
        "count", "total_ns", "in_flight_ns", "queued_ns", "accept_queue_ns", "run_ns",
        "runqueue_ns", "wait_ns", "transfer_ns", "abandoned", "unpaired"))
    return rows(path, f"SELECT {sums}, max(max_ns) AS max_ns, group_concat(DISTINCT quality) AS "
                      "quality FROM requests WHERE service = ? AND side = ?", service, side)[0]


def percentile_ns(path, service, side, share):
    buckets = rows(path, "SELECT upper_ns, sum(count) FROM request_buckets WHERE service = ? AND "
                         "side = ? GROUP BY 1 ORDER BY 1", service, side)
    left = share * sum(count for _, count in buckets)
    for upper_ns, count in buckets:
        left -= count
        if left <= 0:
            return upper_ns
    raise AssertionError(f"{service} has no histogram in {path.stem}")


def make_certificate(directory):
    """One file, with its key."""
    path = directory / "server.pem"
    shell("openssl req -config /dev/null -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes "
          f"-subj /CN=a -keyout {path} -out {path} 2>/dev/null")
    return path


def await_listener(files):
    """For the sampler, the kernel may first have to load tcp_diag."""
    for path in files.values():
        wait_until(lambda: rows(path, "SELECT 1 FROM network"), f"{path.stem} has a listener")


class RequestCase(Case):
    clients = ()

    def server(self, *prefix, **settings):
        server = self.start(*prefix, sys.executable, Path(__file__).with_name("line_server.py"),
                            json.dumps(settings))
        address = json.loads(server.stdout.readline())
        if isinstance(address, str):
            server.family, server.address, server.service = socket.AF_UNIX, address, address
        else:
            host, server.port = server.address = tuple(address[:2])
            server.family = socket.AF_INET6 if ":" in host else socket.AF_INET
            server.service = f"[{host}]:{server.port}" if ":" in host else f"{host}:{server.port}"
        return server

    def client(self, server, *arguments):
        client = Client(server, *arguments)
        self.addCleanup(client.socket.close)
        self.addCleanup(setattr, self, "clients", ())
        self.clients += (client,)
        return client

    def assert_close(self, found_ns, expected_ns, what):
        self.assertAlmostEqual(found_ns, expected_ns, delta=max(SHARE * expected_ns, FLOOR_NS),
                               msg=what)

    def assert_timed(self, files, service, times_ns, side="server", quality="exact"):
        self.discard_if(any(client.most_own_ns > HELD_UP_NS for client in self.clients),
                        "a client was held up, by its own clock")
        for sensor, path in files.items():
            found = totals(path, service, side)
            self.assertEqual((found["count"], found["quality"]), (len(times_ns), quality), sensor)
            self.assert_close(found["total_ns"] / found["count"], sum(times_ns) / len(times_ns),
                              f"the mean on {sensor}")
            self.assert_close(percentile_ns(path, service, side, 1), max(times_ns),
                              f"the last bucket on {sensor}")

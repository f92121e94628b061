# SPDX-License-Identifier: GPL-2.0-or-later
"""The network's evidence: a listener's queue, and retransmits."""

import socket
import time
from pathlib import Path

from ..support.harness import needs_guest, rows, shell
from ..support.live_services import SENSORS
from ..support.requests import RequestCase, await_listener
from ..support.waiting import await_intervals

ANSWER_BYTES = 1500000
LEAST_RETRANSMITS = 10


def host_counter(file, name):
    lines = [line.split() for line in Path("/proc/net", file).read_text().splitlines()]
    return next(int(values[names.index(name)]) for names, values in zip(lines, lines[1:])
                if name in names)


class Network(RequestCase):
    def test_listeners_depth_and_overflows(self):
        server = self.server(backlog=2, never_accepts=True)
        with self.recording("-i", "200ms", "-p", server.pid, sensors=SENSORS) as files:
            await_listener(files)
            before = host_counter("netstat", "ListenOverflows")
            for _ in range(8):
                client = socket.socket()
                self.addCleanup(client.close)
                client.setblocking(False)
                client.connect_ex(server.address)
                time.sleep(0.01)
            early = host_counter("netstat", "ListenOverflows") - before
            await_intervals(files, 2)
        late = host_counter("netstat", "ListenOverflows") - before
        for path in files.values():
            depth, backlog, overflows = rows(
                path, "SELECT max(queue_depth), max(backlog), sum(overflows) FROM network WHERE "
                      "service = ? AND pid = ?", server.service, server.pid)[0]
            self.assertEqual((depth, backlog), (3, 2))
            # Old kernels do not count all five, and the host's count has other listeners' too.
            self.assertIn(overflows, range(min(max(early, 1), 5), late + 1))

    def test_deferred_accepts_are_no_overflows(self):
        with socket.create_server(("127.0.0.1", 0)) as listener:
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_DEFER_ACCEPT, 5)
            holder = self.start("sleep", "60", pass_fds=[listener.fileno()])
            with self.recording("-i", "200ms", "-p", holder.pid, sensors=SENSORS) as files:
                await_listener(files)
                before = host_counter("netstat", "ListenOverflows")
                for _ in range(8):
                    self.enterContext(socket.create_connection(listener.getsockname()))
                await_intervals(files, 2)
                others = host_counter("netstat", "ListenOverflows") - before
        for path in files.values():
            self.assertIn(rows(path, "SELECT sum(overflows) FROM network")[0][0], range(others + 1))

    @needs_guest
    def test_retransmits_agree_with_the_kernels_own_count(self):
        """Large answers, so that one retransmit covers several segments."""
        server, client = self.server(), None
        shell("modprobe -q sch_netem; ip link set lo mtu 1500")
        self.addCleanup(shell, "tc qdisc del dev lo root; ip link set lo mtu 65536")
        with self.recording("-p", server.pid, sensors=SENSORS) as files:
            client = self.client(server).ask("pad")
            await_listener(files)
            await_intervals(files, 1)
            before = host_counter("snmp", "RetransSegs")
            shell("tc qdisc add dev lo root netem delay 2ms loss 4%")
            # Old kernels send an answer in so few packets that all of them may get through.
            while host_counter("snmp", "RetransSegs") - before < LEAST_RETRANSMITS:
                client.tell(f"send {ANSWER_BYTES}")
                left = ANSWER_BYTES
                while left:
                    left -= len(client.socket.recv(left))
            shell("tc qdisc change dev lo root netem delay 2ms loss 0%")
            # An interval's round trip is a mean, so one must be without the first request's.
            await_intervals(files, 1)
            client.ask("pad", 2)
            await_intervals(files, 1)
            own = client.socket.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, 104)[100:]
            expected = host_counter("snmp", "RetransSegs") - before - int.from_bytes(own, "little")
        self.assertGreater(expected, 0)
        for path in files.values():
            found, rtt_ns = rows(path, "SELECT sum(retransmits), max(rtt_ns) FROM network")[0]
            self.assertEqual(found, expected)
            self.assertGreater(rtt_ns, 3e6)

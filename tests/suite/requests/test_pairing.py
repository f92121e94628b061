# SPDX-License-Identifier: GPL-2.0-or-later
"""Which bytes belong together: the figures are the client's own, or there are none."""

import random
import socket
import ssl
import time

from ..support.harness import needs_sensor, repeat_if_noisy, rows
from ..support.requests import RequestCase, make_certificate, percentile_ns, totals
from ..support.waiting import await_intervals

SLOW_S = 0.08


@needs_sensor
class Pairing(RequestCase):
    @repeat_if_noisy
    def test_connections_from_before_the_recording_on_both_families(self):
        servers = [self.server(), self.server(host="::1")]
        clients = [self.client(server).ask("pad") for server in servers]
        with self.recording("-p", ",".join(str(server.pid) for server in servers)) as files:
            for client in clients:
                client.times_ns.clear()
                client.ask("sleep 0.03", 36).ask("sleep 0.15")
        for server, client in zip(servers, clients):
            self.assert_timed(files, server.service, client.times_ns)

    def test_server_is_ipv4_only(self):
        """On a kernel without IPv6 this is the test that runs."""
        server = self.server()
        with self.recording("-p", server.pid) as files:
            self.client(server).ask("pad", 100)
        for path in files.values():
            self.assertEqual(totals(path, server.service)["count"], 100)

    @repeat_if_noisy
    def test_clients_pause_is_never_latency(self):
        """After a greeting, after a message that needs no answer, and in mid-request."""
        server = self.server(greets=True)
        client = self.client(server)
        client.socket.recv(99)
        client.tell("sleep 0.5")
        with self.recording("-p", server.pid) as files:
            client.socket.recv(99)
            second = self.client(server)
            second.socket.recv(99)
            for each in client, second, client:
                time.sleep(0.2)
                each.tell("note")
                time.sleep(0.2)
                each.ask(f"sleep {SLOW_S}")
        self.assert_timed(files, server.service, client.times_ns + second.times_ns)

    @repeat_if_noisy
    def test_session_tickets_are_no_answer(self):
        server = self.server(certificate=str(make_certificate(self.scratch())))
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        times_ns = []
        with self.recording("-p", server.pid) as files:
            for _ in range(5):
                client = self.client(server, context.wrap_socket).ask("sleep 0.2")
                client.socket.close()
                times_ns += client.times_ns
            time.sleep(0.1)
        for sensor, path in files.items():
            self.assertEqual(totals(path, server.service)["quality"], "exact")
            slow = rows(path, "SELECT sum(count), sum(count * upper_ns) FROM request_buckets "
                              "WHERE upper_ns > 150e6")[0]
            self.assertEqual(slow[0], len(times_ns), sensor)
            self.assert_close(slow[1], sum(times_ns), sensor)

    def test_several_requests_at_once_are_unpaired(self):
        server = self.server(workers=8)
        client = self.client(server)
        draw = random.Random(1)
        with self.recording("-i", "10s", "-p", server.pid) as files:
            for _ in range(100):
                client.tell("sleep 0.04")
                time.sleep(draw.expovariate(100))
        for path in files.values():
            found = totals(path, server.service)
            self.assertEqual((found["quality"], found["count"], found["total_ns"]),
                             ("unpaired", None, None))
            self.assertFalse(rows(path, "SELECT * FROM request_buckets"))

    def test_stream_without_answers_is_not_a_hang(self):
        server = self.server()
        client = self.client(server)
        with self.recording("-i", "300ms", "-p", server.pid) as files:
            for _ in range(100):
                client.tell("note")
                time.sleep(0.01)
        for path in files.values():
            found = totals(path, server.service)
            self.assertIn("unpaired", found["quality"])
            self.assertLess(found["in_flight_ns"] or 0, 100e6)

    @repeat_if_noisy
    def test_slow_reader_is_not_the_servers_time(self):
        server = self.server()
        size, pause_s = 2_000_000, 0.6
        with self.recording("-p", server.pid) as files:
            client = self.client(server)
            client.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 65536)
            client.tell(f"send {size}")
            time.sleep(pause_s)
            while size:
                size -= len(client.socket.recv(size))
        for path in files.values():
            found = totals(path, server.service)
            self.assertEqual(found["count"], 1)
            self.assertLess(found["total_ns"], 0.3 * pause_s * 1e9)
            self.assertGreater(found["transfer_ns"], 0.7 * pause_s * 1e9)
            self.assertTrue(rows(path, "SELECT * FROM network WHERE peer_zero_windows"))

    @repeat_if_noisy
    def test_unix_sockets_are_estimates(self):
        server = self.server(host=str(self.scratch() / "socket"))
        with self.recording("-p", server.pid) as files:
            client = self.client(server)
            # The estimate leaves out the time until the server has accepted and begun to read.
            await_intervals(files, 1)
            client.ask(f"sleep {SLOW_S}", 8)
        self.assert_timed(files, server.service, client.times_ns, quality="estimated")

    @repeat_if_noisy
    def test_clients_that_are_slow_by_nature_are_kept_apart(self):
        server = self.server()
        with self.recording("-i", "500ms", "-p", server.pid) as files:
            quick = self.client(server).ask("pad", 40).ask("sleep 0.01", 130)
            self.client(server).ask("sleep 0.4", 5)
            quick.ask("sleep 0.2", 3)
        for path in files.values():
            groups = rows(path, "SELECT client, usual_ns > 100e6, max(total_ns / count) > 150e6 "
                                "FROM request_clients WHERE usual_ns GROUP BY 1, 2 ORDER BY 2")
            self.assertEqual(list(map(tuple, groups)), [("127.0.0.1", 0, 1), ("127.0.0.1", 1, 1)])
            self.assertLess(percentile_ns(path, server.service, "server", 0.5), 50e6)

    def test_client_that_began_slowly_becomes_a_quick_one(self):
        server = self.server()
        with self.recording("-i", "200ms", "-p", server.pid) as files:
            client = self.client(server).ask("sleep 0.08", 18)
            for _ in range(2):
                await_intervals(files, 2)
                client.ask("pad", 100)
        for path in files.values():
            usual = [row[0] for row in rows(path, "SELECT usual_ns FROM request_clients "
                                                  "WHERE usual_ns ORDER BY t")]
            self.assertLess(usual[-1], usual[0], usual)

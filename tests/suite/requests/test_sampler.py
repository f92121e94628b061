# SPDX-License-Identifier: GPL-2.0-or-later
"""What the /proc sampler makes of sock_diag: the network's evidence, and estimates or nothing."""

import os
import random
import signal
import socket
import subprocess
import time
import unittest

from ..support.harness import repeat_if_noisy, rows, snag_json, value
from ..support.requests import RequestCase, await_listener, counts_data_segments, totals
from ..support.waiting import await_intervals, tuples
from ..support.watching import Watching, recordings_in

SLOW_S = 0.05
# Times are in ticks of the kernel's clock, of up to 10 ms.
ESTIMATE = 0.2
COARSE_CLOCK = 6


class SamplerCase(RequestCase):
    def sample(self, server, load, interval="200ms"):
        """Gives the recording."""
        with self.recording("-i", interval, "-p", server.pid, sensors=["proc"]) as files:
            await_listener(files)
            load()
            await_intervals(files, 2)
        return files["proc"]


class Evidence(SamplerCase, Watching):
    def test_watch_lists_sockets_under_its_filter_and_in_each_file(self):
        server, directory = self.server(), self.scratch()
        watcher = self.watch(directory, "--backend", "proc", "-p", server.pid, "-i", "200ms",
                             "--rotate", "1s")
        self.await_files(directory, 3)
        self.stop(watcher)
        for path in recordings_in(directory)[1:-1]:
            self.assertEqual(tuples(path, "SELECT DISTINCT service FROM network"),
                             [(server.service,)])

    def test_listener_in_another_namespace(self):
        if subprocess.run(["unshare", "-n", "true"], stderr=subprocess.DEVNULL).returncode:
            self.skipTest("this user may not make a network namespace")
        server = self.server("unshare", "-n", host="0.0.0.0", backlog=7)
        path = self.sample(server, lambda: None)
        network = os.stat(f"/proc/{server.pid}/ns/net").st_ino
        self.assertEqual(tuples(path, "SELECT DISTINCT pid, service, backlog FROM network"),
                         [(server.pid, f"{server.service} in netns {network}", 7)])

    @repeat_if_noisy
    def test_slow_reader_closes_the_window_and_gives_no_time(self):
        server = self.server()
        client = self.client(server).ask("pad")

        def load(size=2_000_000):
            client.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 65536)
            client.tell(f"send {size}")
            time.sleep(0.8)
            while size:
                size -= len(client.socket.recv(size))
        path = self.sample(server, load)
        self.assertTrue(rows(path, "SELECT 1 FROM network WHERE peer_zero_windows AND rtt_ns"))
        self.assertFalse(rows(path, "SELECT 1 FROM network WHERE own_zero_windows NOTNULL"))
        self.assertFalse(rows(path, "SELECT 1 FROM requests WHERE total_ns OR in_flight_ns"))


@unittest.skipUnless(counts_data_segments(), "this kernel does not count a socket's data segments")
class Estimates(SamplerCase):
    def assert_estimated(self, path, service, side, times_ns):
        found = totals(path, service, side)
        self.assertEqual((found["count"], found["quality"], found["max_ns"], found["run_ns"]),
                         (len(times_ns), "estimated", None, None), dict(found))
        self.assertAlmostEqual(found["total_ns"] / sum(times_ns), 1, delta=ESTIMATE)

    @repeat_if_noisy
    def test_both_sides_with_and_without_pauses(self):
        server, upstream = self.server(host="::1"), self.server()
        line = f"call {upstream.port} sleep {SLOW_S}"
        client = self.client(server).ask(line)
        client.times_ns.clear()

        def load():
            client.ask(line)
            time.sleep(0.4)
            client.ask(line, 10)
            for _ in range(5):
                time.sleep(2 * SLOW_S)
                client.ask(line)
        path = self.sample(server, load)
        self.assert_estimated(path, server.service, "server", client.times_ns)
        self.assert_estimated(path, upstream.service, "client", client.times_ns)
        self.assertFalse(rows(path, "SELECT * FROM request_buckets"))

    @repeat_if_noisy
    def test_requests_quicker_than_the_kernels_clock_are_only_counted(self):
        server = self.server()
        client = self.client(server).ask("pad")
        client.times_ns.clear()
        path = self.sample(server, lambda: client.ask("pad", 300), "500ms")
        self.discard_if(sum(client.times_ns) > 300 * time.clock_getres(COARSE_CLOCK) * 1e9,
                        "a request took more than a tick")
        (found,) = snag_json("show", "requests", path)
        self.assertEqual(value(path, "SELECT total(count) + total(unpaired) FROM requests"), 300)
        self.assertEqual((found["mean_ns"], found["p99_ns"]), (None, None))

    def test_several_requests_at_once_are_unpaired(self):
        server = self.server(workers=8)
        client = self.client(server).ask("pad")
        draw = random.Random(1)

        def load():
            for _ in range(100):
                client.tell("sleep 0.04")
                time.sleep(draw.expovariate(100))
        found = totals(self.sample(server, load, "500ms"), server.service)
        self.assertEqual((found["quality"], found["total_ns"]), ("unpaired", None))

    def test_connections_of_one_request_give_no_count(self):
        server = self.server()

        def load():
            for _ in range(20):
                self.client(server).ask(f"sleep {SLOW_S}").socket.close()
        self.assertFalse(totals(self.sample(server, load), server.service)["count"])

    def test_hang_shows_while_it_lasts(self):
        server = self.server()
        client = self.client(server).ask("pad")

        def load():
            server.send_signal(signal.SIGSTOP)
            os.waitpid(server.pid, os.WUNTRACED)
            client.tell("pad")
            time.sleep(1)
        found = rows(self.sample(server, load), "SELECT * FROM requests ORDER BY t")
        self.assertGreaterEqual(len(found), 3)
        for row in found[1:]:
            self.assertEqual((row["count"], row["in_flight_ns"]), (0, round(row["span_s"] * 1e9)))

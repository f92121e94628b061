# SPDX-License-Identifier: GPL-2.0-or-later
"""A synthetic service whose requests were timed. Times are in milliseconds for each request."""

from .synthetic import ns
from .synthetic_service import Shop

SERVICE = "10.0.0.1:80"
UPSTREAM = "10.0.0.2:5432"
NETWORK = ("connections", "retransmits", "rtt_ns", "peer_zero_windows", "own_zero_windows",
           "connects", "failed_connects", "connect_ns", "queue_depth", "backlog", "overflows",
           "timeout_ns", "nagle_ns", "somaxconn")


class TimedShop(Shop):
    def begin(self, **options):
        super().begin(**options)
        self._verdict = None
        self.made.db.execute("PRAGMA user_version = 2")
        self.made.add("words", "quality", 0, "exact")
        self.upstream = self.made.resource("socket", UPSTREAM, "client")

    def requests(self, thread, count=100, run=1, runqueue=0, wait=0, queued=0, unaccepted=0,
                 transfer=0, usual=1, service=None):
        """Each call adds one group of requests that all took the same time."""
        service = service or self.clients
        figures = run, runqueue, wait, queued, unaccepted, transfer
        for tick, number, *each in self.made.each_tick(count, *figures):
            if not number:
                continue
            one_ns = ns(sum(each[:4]))
            run_ns, runqueue_ns, _, queued_ns, unaccepted_ns, transfer_ns = (
                ns(number * part) for part in each)
            tails = [number * (one_ns >= 10**power) for power in range(6, 10)]
            self.made.add("request_rows", tick, thread, service, 0, number, number * one_ns, one_ns,
                          number * one_ns, queued_ns, unaccepted_ns, run_ns, runqueue_ns,
                          transfer_ns, 0, 0, *tails)
            self.made.add("bucket_rows", tick, None, service, one_ns, number)
            self.made.add("client_rows", tick, service, None, ns(usual), 1, number,
                          number * one_ns, number * one_ns)

    def calls(self, thread, ms, count=100):
        self.requests(thread, count, run=0, wait=ms, service=self.upstream)

    def network(self, resource, **figures):
        """For each second. Times are in milliseconds here too."""
        for tick, *values in self.made.each_tick(*(figures.get(name, 0) for name in NETWORK)):
            self.made.add("network_rows", tick, 100, resource,
                          *(ns(value) if name.endswith("_ns") else value
                            for name, value in zip(NETWORK, values)))

    def caller(self, ms, waker=None):
        """One thread, that calls the upstream for each request."""
        thread = self.server()
        self.requests(thread, wait=ms)
        self.calls(thread, ms)
        self.made.wait(thread, "socket", self.upstream, tuple(100 * each for each in ms),
                       waker=waker, how="socket", op="read")
        return thread

    def period(self):
        """The only one, whose budget must add up."""
        (period,) = self.verdict()["periods"]
        before, during = (period["impact"][when]["mean_ms"] for when in ("before", "during"))
        self.assertAlmostEqual(sum(line["added_ms"] for line in period["budget"]), during - before,
                               delta=0.01)
        return period

    def verdict(self, *flags):
        if self._verdict is None:
            self._verdict = super().verdict(*flags)
        return self._verdict

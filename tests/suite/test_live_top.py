# SPDX-License-Identifier: GPL-2.0-or-later
"""`snag top` on running processes, with each sensor."""

import re
import shutil
import signal
import subprocess
import unittest

from .panes import Pane
from .support import BACKENDS, PATIENCE_S, SNAG, Case, is_loaded, needs_guest, needs_sensor

CAT_WAITS = r"^cat +\d+ .* pipe:.* sh \(\d+\)"


class LiveTop(Case):
    def pipeline(self):
        """cat ends with its writer."""
        writer = self.start("sh", "-c", "while echo; do sleep 0.05; done")
        return self.start("cat", stdin=writer.stdout, stdout=subprocess.DEVNULL)

    def batches(self, backend, *arguments):
        return self.start(SNAG, "top", "--backend", backend, *arguments, stderr=subprocess.PIPE)

    def await_line(self, top, pattern):
        seen = ""
        while not re.search(pattern, seen, re.M):
            line = top.stdout.readline()
            self.assertTrue(line, seen[-2000:])
            seen += line

    @needs_sensor
    def test_batches_name_the_waker_and_end_with_the_pipe(self):
        for backend in BACKENDS:
            with self.subTest(backend):
                top = self.batches(backend, "-p", self.pipeline().pid, "-i", "200ms", "-d", 60)
                self.await_line(top, CAT_WAITS)
                top.stdout.close()
                self.assertEqual(top.wait(PATIENCE_S), -signal.SIGPIPE)
                self.assertNotIn("pipe", top.stderr.read())
                self.assertFalse(is_loaded())

    @needs_guest
    def test_whole_host_without_a_target(self):
        self.pipeline()
        top = self.batches(BACKENDS[0], "--threads", "-i", "200ms", "-d", 60)
        self.await_line(top, CAT_WAITS)
        self.finish(top)

    @needs_sensor
    @unittest.skipUnless(shutil.which("tmux"), "there is no tmux here")
    def test_keys(self):
        for backend in BACKENDS:
            with self.subTest(backend):
                pane = Pane(self, SNAG, "top", "--backend", backend, "-i", "200ms",
                            "-p", self.pipeline().pid)
                pane.expect(CAT_WAITS)
                pane.press("Space", r"\[paused\]")
                pane.press("s s Enter", r"Waits of cat ")
                pane.press("Space", r"\[live\]")
                pane.tmux("resize-window", "-x", 100, "-y", 30)
                pane.expect(r"^[-!O]{100}$")
                pane.quit()
                self.assertFalse(is_loaded())

# SPDX-License-Identifier: GPL-2.0-or-later
"""Reads a log from a pipe. SIGUSR1 makes it slow, and SIGUSR2 quick again.

    log_shipper.py PIPE
"""

import fcntl
import os
import signal
import sys
import time

PIPE_BYTES = 4096
SLOW_S = 0.5
slow = False


def _switch(number: int, _frame: object) -> None:
    global slow
    slow = number == signal.SIGUSR1


def main(path: str) -> None:
    signal.signal(signal.SIGUSR1, _switch)
    signal.signal(signal.SIGUSR2, _switch)
    log = os.open(path, os.O_RDONLY)
    fcntl.fcntl(log, fcntl.F_SETPIPE_SZ, PIPE_BYTES)
    while os.read(log, PIPE_BYTES):
        if slow:
            time.sleep(SLOW_S)


if __name__ == "__main__":
    main(sys.argv[1])

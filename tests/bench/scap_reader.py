# SPDX-License-Identifier: GPL-2.0-or-later
"""The cheapest reader that Falco's module can have: it turns capture on, and discards it."""

import fcntl
import mmap
import os
import time

ENABLE_CAPTURE = ord("s") << 8 | 1
POLL_S = 0.01
HEAD, TAIL = slice(0, 4), slice(4, 8)


def main() -> None:
    device = os.open("/dev/scap0", os.O_RDWR | os.O_SYNC)
    positions = mmap.mmap(device, mmap.PAGESIZE)
    fcntl.ioctl(device, ENABLE_CAPTURE)
    while True:
        positions[TAIL] = positions[HEAD]
        time.sleep(POLL_S)


if __name__ == "__main__":
    main()

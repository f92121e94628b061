# SPDX-License-Identifier: GPL-2.0-or-later
"""A batch job: compress a chunk, make it durable, and report how long that took.

    batch.py OUTPUT
"""

import os
import sys
import time
import zlib

CHUNK = b"".join(b"%d,%d\n" % (row, row * row % 9973) for row in range(6000))


def main(path: str) -> None:
    output = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    while True:
        start = time.monotonic()
        os.write(output, zlib.compress(CHUNK))
        os.fdatasync(output)
        print("chunk", time.monotonic() - start, flush=True)


if __name__ == "__main__":
    main(sys.argv[1])

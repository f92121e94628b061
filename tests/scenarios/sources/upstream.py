# SPDX-License-Identifier: GPL-2.0-or-later
"""An application for nginx to proxy. SIGUSR1 makes it slow, and SIGUSR2 quick again.

    upstream.py ADDRESS PORT
"""

import signal
import socket
import sys
import threading
import time

PAGE = b"".join(b"<li>item %d costs %d</li>\n" % (item, item * item % 997) for item in range(600))
REPLY = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: %d\r\n\r\n" % len(PAGE)
SLOW_S = 0.15
slow = False


def _switch(number: int, _frame: object) -> None:
    global slow
    slow = number == signal.SIGUSR1


def _answer(client: socket.socket) -> None:
    with client:
        while client.recv(4096):
            if slow:
                time.sleep(SLOW_S)
            client.sendall(REPLY + PAGE)


def main(address: str, port: int) -> None:
    signal.signal(signal.SIGUSR1, _switch)
    signal.signal(signal.SIGUSR2, _switch)
    listener = socket.create_server((address, port))
    while True:
        threading.Thread(target=_answer, args=(listener.accept()[0],)).start()


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))

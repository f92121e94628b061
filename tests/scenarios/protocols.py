# SPDX-License-Identifier: GPL-2.0-or-later
"""Just enough HTTP and RESP for a load generator. http.client is too slow under emulation."""

import socket

from .system import ScenarioError


class Connection:
    def __init__(self, port: int) -> None:
        self._socket = socket.create_connection(("127.0.0.1", port))
        self._replies = self._socket.makefile("rb")

    def close(self) -> None:
        self._replies.close()
        self._socket.close()

    def _line(self) -> bytes:
        line = self._replies.readline()
        if not line:
            raise ScenarioError("the server closed the connection")
        return line.rstrip()


class Http(Connection):
    def get(self, path: str, headers: str = "") -> bytes:
        self._socket.sendall(f"GET {path} HTTP/1.1\r\nHost: shop\r\n{headers}\r\n".encode())
        status = self._line()
        if not status.startswith(b"HTTP/1.1 200"):
            raise ScenarioError(f"{path}: {status.decode()}")
        length = None
        while header := self._line():
            if header.startswith(b"Content-Length:"):
                length = int(header.partition(b":")[2])
        return b"".join(iter(self._chunk, b"")) if length is None else self._replies.read(length)

    def _chunk(self) -> bytes:
        chunk = self._replies.read(int(self._line(), 16))
        self._line()
        return chunk


def get_once(port: int, path: str) -> bytes:
    connection = Http(port)
    try:
        return connection.get(path)
    finally:
        connection.close()


class Resp(Connection):
    def call(self, command: str) -> bytes:
        """The command's reply must not be an array with anything in it."""
        self._socket.sendall(f"{command}\r\n".encode())
        reply = self._line()
        if reply.startswith(b"-"):
            raise ScenarioError(f"{command}: {reply.decode()}")
        return self._line() if reply.startswith(b"$") and reply != b"$-1" else reply[1:]

"""All that differs from the asyncio client, whose counterpart is aio/_io.py."""

import selectors
import socket
import threading
from collections.abc import Callable
from threading import Lock
from time import sleep

from .._request import Endpoint

__all__ = ["Lock", "Socket", "repeat", "sleep"]


class Socket:
    def __init__(self, connected: socket.socket) -> None:
        self._socket = connected

    @classmethod
    def connect(cls, endpoint: Endpoint, timeout_s: float) -> "Socket":
        if endpoint.host:
            plain = socket.create_connection((endpoint.host, endpoint.port), timeout_s)
            plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            return cls(endpoint.tls.wrap_socket(plain, server_hostname=endpoint.host) if endpoint.tls else plain)
        with socket.socket(socket.AF_UNIX) as local, endpoint.socket_path() as path:
            local.settimeout(timeout_s)
            local.connect(path)
            return cls(local.dup())

    def send(self, data: bytes, timeout_s: float) -> None:
        self._socket.settimeout(timeout_s)
        self._socket.sendall(data)

    def receive(self, most: int, timeout_s: float) -> bytes:
        self._socket.settimeout(timeout_s)
        return self._socket.recv(most)

    def is_reusable(self) -> bool:
        with selectors.DefaultSelector() as selector:
            selector.register(self._socket, selectors.EVENT_READ)
            return not selector.select(0)

    def close(self) -> None:
        self._socket.close()

    __del__ = close


def repeat(action: Callable[[], bool], interval_s: float) -> Callable[[], object]:
    """In the background, while `action` gives True. Returns what stops it."""
    stopped = threading.Event()

    def run() -> None:
        while not stopped.wait(interval_s) and action():
            pass

    threading.Thread(target=run, name="sandbar-lease", daemon=True).start()
    return stopped.set

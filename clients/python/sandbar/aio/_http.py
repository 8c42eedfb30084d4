"""HTTP/1.1 exchanges with no retry. The standard library has none for asyncio."""

import json
import os
import re
import ssl
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import Any, BinaryIO

from .._request import Endpoint, Request, open_body
from ..errors import UnavailableError, error_from, failure
from ._io import Socket

PIECE_BYTES = 64 * 1024
LINE_BYTES_MAX = 64 * 1024
HEADERS_MAX = 256
IDLE_SOCKETS_MAX = 16


class StallError(UnavailableError):
    """The connection carried nothing for too long."""


@contextmanager
def _explained(endpoint: Endpoint) -> Iterator[None]:
    try:
        yield
    except TimeoutError:
        raise StallError({"code": "unavailable", "message": f"{endpoint.url} does not answer"}) from None
    except ssl.SSLCertVerificationError as error:
        raise failure("untrusted", f"{error.verify_message}; SANDBAR_CA names the certificates to trust") from error
    except OSError as error:
        advice = "" if endpoint.host else "; start a server with `sandbar ls`, or set SANDBAR_URL"
        raise failure("unavailable", f"cannot reach {endpoint.url}: {error}{advice}") from error


class Reply:
    def __init__(self, endpoint: Endpoint, socket: Socket, stall_s: float) -> None:
        self.status = 0
        self.headers: dict[str, str] = {}
        self.is_complete = False
        self._endpoint, self._socket, self._stall_s = endpoint, socket, stall_s
        self._buffer = bytearray()

    async def _fill(self, may_end: bool = False) -> bool:
        with _explained(self._endpoint):
            data = await self._socket.receive(PIECE_BYTES, self._stall_s)
            if not data and not may_end:
                raise ConnectionError("the connection was closed")
        self._buffer += data
        return bool(data)

    async def _take(self, most: int) -> bytes:
        if not self._buffer:
            await self._fill()
        data = bytes(self._buffer[:most])
        del self._buffer[:most]
        return data

    async def _line(self, pattern: str) -> re.Match[str]:
        while (end := self._buffer.find(b"\n")) < 0 and len(self._buffer) < LINE_BYTES_MAX:
            await self._fill()
        if end < 0 or not (line := re.fullmatch(pattern, (await self._take(end + 1)).decode("latin-1").strip())):
            raise failure("bad_reply", f"{self._endpoint.url} does not speak HTTP; check the URL")
        return line

    async def _read_fields(self) -> None:
        for _ in range(HEADERS_MAX):
            if not (field := await self._line(r"|([^:]+):\s*(.*)"))[0]:
                return
            name = field[1].lower()
            self.headers[name] = f"{self.headers[name]}, {field[2]}" if name in self.headers else field[2]
        raise failure("bad_reply", f"the reply has over {HEADERS_MAX} headers")

    async def read_head(self, method: str) -> None:
        while self.status < 200:
            self.status = int((await self._line(r"HTTP/1\.[01] (\d{3}).*"))[1])
            await self._read_fields()
        self.is_complete = method == "HEAD" or self.status in (204, 304)

    async def chunks(self) -> AsyncIterator[bytes]:
        is_chunked = "transfer-encoding" in self.headers
        length = self.headers.get("content-length", "")
        while not self.is_complete:
            if not is_chunked and not length.isdecimal():
                if not (self._buffer or await self._fill(may_end=True)):
                    return
                yield await self._take(PIECE_BYTES)
                continue
            left = size = int((await self._line(r"([\da-fA-F]+).*"))[1], 16) if is_chunked else int(length)
            while left > 0:
                data = await self._take(left)
                left -= len(data)
                yield data
            if is_chunked:
                await self._read_fields()
            self.is_complete = not is_chunked or size == 0

    async def read(self) -> bytes:
        return b"".join([chunk async for chunk in self.chunks()])

    async def events(self) -> AsyncIterator[tuple[str, Any]]:
        """Server-sent events as Sandbar writes them, with JSON on one line. Raises an "error" event."""
        kind, unfinished = "", b""
        async for chunk in self.chunks():
            *lines, unfinished = (unfinished + chunk).split(b"\n")
            for line in lines:
                name, _, value = line.partition(b": ")
                if name == b"event":
                    kind = value.decode()
                elif name == b"data" and kind == "error":
                    raise error_from(json.loads(value))
                elif name == b"data" and kind == "end":
                    return
                elif name == b"data":
                    yield kind, json.loads(value)
        raise failure("unavailable", "the server's answer ended early")


class Http:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._idle_by_pid: dict[int, list[Socket]] = {}

    @property
    def _idle(self) -> list[Socket]:
        """A forked child leaves its parent's alone: even closing one would take it from the parent's event loop."""
        return self._idle_by_pid.setdefault(os.getpid(), [])

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    async def _socket(self, stall_s: float) -> Socket:
        with suppress(IndexError):  # another thread may take the last
            while not (socket := self._idle.pop()).is_reusable():
                socket.close()
            return socket
        with _explained(self._endpoint):
            return await Socket.connect(self._endpoint, stall_s)

    async def _send(self, socket: Socket, head: bytes, body: BinaryIO, length: int, stall_s: float) -> bool:
        """False if the server hung up, perhaps after saying why."""
        while head or length > 0:
            piece = body.read(min(length, PIECE_BYTES))
            if length > 0 and not piece:
                raise failure("invalid_request", "the file shrank while it was being sent")
            with _explained(self._endpoint):
                try:
                    await socket.send(head + piece, stall_s)
                except ConnectionError:
                    return False
            head, length = b"", length - len(piece)
        return True

    @asynccontextmanager
    async def exchange(self, request: Request, stall_s: float) -> AsyncIterator[Reply]:
        body, length = open_body(request.body)
        with body:
            head = request.head(length)
            socket = await self._socket(stall_s)
            reply = Reply(self._endpoint, socket, stall_s)
            is_sent = False
            try:
                is_sent = await self._send(socket, head, body, length, stall_s)
                await reply.read_head(request.method)
                yield reply
            finally:
                is_open = is_sent and reply.is_complete and reply.headers.get("connection") != "close"
                if is_open and len(self._idle) < IDLE_SOCKETS_MAX:
                    self._idle.append(socket)
                else:
                    socket.close()

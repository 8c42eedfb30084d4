"""All that differs from the blocking client, whose counterpart is _sync/_io.py."""

import asyncio
from asyncio import Lock, sleep
from collections.abc import Awaitable, Callable

from .._request import Endpoint

__all__ = ["Lock", "Socket", "repeat", "sleep"]


class Socket:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer
        self._loop = asyncio.get_running_loop()

    @classmethod
    async def connect(cls, endpoint: Endpoint, timeout_s: float) -> "Socket":
        async with asyncio.timeout(timeout_s):
            if not endpoint.host:
                with endpoint.socket_path() as path:
                    return cls(*await asyncio.open_unix_connection(path))
            return cls(*await asyncio.open_connection(endpoint.host, endpoint.port, ssl=endpoint.tls))

    async def send(self, data: bytes, timeout_s: float) -> None:
        self._writer.write(data)
        async with asyncio.timeout(timeout_s):
            await self._writer.drain()

    async def receive(self, most: int, timeout_s: float) -> bytes:
        async with asyncio.timeout(timeout_s):
            return await self._reader.read(most)

    def is_reusable(self) -> bool:
        return self._loop is asyncio.get_running_loop() and not (self._reader.at_eof() or self._writer.is_closing())

    def close(self) -> None:
        if not self._loop.is_closed():
            self._writer.transport.abort()


def repeat(action: Callable[[], Awaitable[bool]], interval_s: float) -> Callable[[], object]:
    """In the background, while `action` gives True. Returns what stops it."""

    async def run() -> None:
        await sleep(interval_s)
        while await action():
            await sleep(interval_s)

    return asyncio.create_task(run()).cancel

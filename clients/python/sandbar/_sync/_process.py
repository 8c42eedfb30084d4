# Written by clients/generate.py. Do not edit.
import base64
import os
import secrets
from collections import defaultdict
from collections.abc import Iterator, Callable
from time import monotonic
from typing import Literal

from .. import schema
from .._common import Chunk, Decoder, Result, result_of
from .._request import encode
from ..errors import GoneError
from ._api import Api
from ._connection import Connection, Retry
from ._io import Lock

INPUT_PIECE_BYTES = 256 * 1024


def _ends_at(process: schema.Process, stream: str | None, offset: int) -> bool:
    """An open log counts as ended if nothing has come since the exit, as the close is recorded a little later."""
    lengths = {"stdout": process["stdout_bytes"], "stderr": process["stderr_bytes"], None: process["output_bytes"]}
    return offset == lengths[stream] and (not process["output_open"] or process["exit_offset"] == lengths[None])


class _Input:
    """Where the next write goes. Two with one `writer` would lose bytes, which the server takes for a resend."""

    def __init__(self) -> None:
        self.pid, self.lock = os.getpid(), Lock()
        self.writer, self.offset = secrets.token_hex(16), 0

    def __reduce__(self) -> tuple[type["_Input"], tuple[()]]:
        return _Input, ()


class Process:
    def __init__(self, connection: Connection, sandbox: str, id: str) -> None:
        self.id = id
        self._connection, self._sandbox = connection, sandbox
        self._api = Api(connection)
        self._input = _Input()

    @property
    def handle(self) -> str:
        """Text that `Sandbar.process` reopens, in any program and in either SDK. It holds no token."""
        return f"{self._sandbox}/{self._connection.uid}/{self.id}"

    def info(self) -> schema.Process:
        return self._api.get_process(sandbox=self._sandbox, process=self.id)

    def wait(self, timeout_s: float | None = None) -> Result:
        """Any exit code is a result. Raises ProcessLostError if there is none.

        After `timeout_s` it raises TimeoutError, also if the server is away, and the process goes on.
        """
        connection = self._connection.until(monotonic() + (float("inf") if timeout_s is None else timeout_s))
        while True:
            wait_ms = int(min(connection.wait_ms, max(1000 * connection.left_s(), 1)))
            process = Api(connection).get_process(sandbox=self._sandbox, process=self.id, wait_ms=wait_ms)
            if result := result_of(process):
                return result
            if connection.left_s() == 0:
                raise TimeoutError(f"process {self.id} is still running")

    def output(
        self,
        *,
        offset: int = 0,
        stream: Literal["stdout", "stderr"] | None = None,
        follow: Literal["exit", "close", False] = "exit",
        on_gap: Callable[[schema.Gap], object] | None = None,
    ) -> Iterator[Chunk]:
        """Every byte once and in order, whatever happens to the connection or the server.

        A negative `offset` counts from the end. With `stream`, offsets count in that stream. It follows until the
        exit, until background children have finished writing too ("close"), or not at all. Bytes that retention has
        dropped are a GoneError, unless `on_gap` hears of them.
        """
        decoders: defaultdict[Literal["stdout", "stderr"], Decoder] = defaultdict(Decoder)
        arguments = {"sandbox": self._sandbox, "process": self.id, "stream": stream, "follow": follow or None}
        retry = Retry(self._connection)
        while True:
            request = self._connection.request("readOutput", {**arguments, "offset": offset})
            request.headers["accept"] = "text/event-stream"
            with retry, retry.open(request) as reply:
                if offset < 0:
                    offset = int(reply.headers["sandbar-offset"])
                for kind, event in reply.events():
                    if kind == "gap":
                        offset = event["to"]
                        if on_gap is None:
                            message = f"retention has dropped bytes {event['from']} to {offset}"
                            raise GoneError({"code": "gone", "message": message, "offset": offset})
                        decoders.clear()
                        on_gap(event)
                    elif kind == "output":
                        data = base64.b64decode(event["data"])
                        offset = event["offset"] + len(data)
                        retry.progressed()
                        yield Chunk(event["stream"], event["offset"], data, decoders[event["stream"]].decode(data))
                break
        for name, decoder in decoders.items():
            if (text := decoder.decode(b"", final=True)) and (follow or _ends_at(self.info(), stream, offset)):
                yield Chunk(name, offset, b"", text)

    def write(self, data: str | bytes, *, close: bool = False) -> None:
        """Returns once the sandbox has it. It arrives once."""
        data = encode(data) if isinstance(data, str) else data
        if (input := self._input).pid != os.getpid():
            input = self._input = _Input()
        with input.lock:
            # Nobody knows how much of a failed write arrived, so later ones would count afresh.
            writer, offset = input.writer, input.offset
            input.writer, input.offset = secrets.token_hex(16), 0
            for at in range(0, len(data) or 1, INPUT_PIECE_BYTES):
                self._api.write_input(
                    sandbox=self._sandbox,
                    process=self.id,
                    writer=writer,
                    offset=offset + at,
                    close=close and at + INPUT_PIECE_BYTES >= len(data),
                    body=data[at : at + INPUT_PIECE_BYTES],
                )
            # On a terminal, the same writer's next close would be taken for a resend.
            if not close:
                input.writer, input.offset = writer, offset + len(data)

    def close_input(self) -> None:
        self.write(b"", close=True)

    def kill(self, signal: str = "TERM") -> None:
        """Signals it and all its descendants."""
        self._api.signal_process(sandbox=self._sandbox, process=self.id, signal=signal)

    def resize(self, *, rows: int, cols: int) -> None:
        self._api.resize_process(sandbox=self._sandbox, process=self.id, rows=rows, cols=cols)

    def screen(self, *, repaint: bool = False) -> schema.Screen:
        return self._api.get_screen(sandbox=self._sandbox, process=self.id, repaint=repaint)

"""Plain data, the same for both clients."""

import codecs
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from . import schema
from .errors import ProcessLostError

Body = str | bytes | os.PathLike[str]
"""Text, bytes, or the Path of a local file, which is streamed."""

Command = str | Sequence[str]
"""Shell text, or a program and its arguments."""


@dataclass(frozen=True)
class Route:
    method: str
    path: str
    query: list[str] = field(default_factory=list)
    headers: dict[str, str] = field(default_factory=dict)
    sends: str = ""
    gives_json: bool = False


@dataclass(frozen=True)
class Result:
    """A process that has exited. Past 1 MiB, `stdout` and `stderr` are each a head and a tail."""

    exit_code: int
    stdout: str
    stderr: str
    truncated: bool
    process: schema.Process = field(repr=False)


@dataclass(frozen=True)
class Chunk:
    """Output. Continue at `offset + len(data)`. In `text`, a split character comes with its last byte.

    If the output ends inside a character, a last chunk with no `data` has the replacement in `text`.
    """

    stream: Literal["stdout", "stderr"]
    offset: int
    data: bytes
    text: str


class Decoder:
    """UTF-8 in pieces. Like the server, it gives U+FFFD for each byte that is not part of a character."""

    def __init__(self) -> None:
        self._decoder = codecs.getincrementaldecoder("utf-8")("surrogateescape")

    def decode(self, data: bytes, final: bool = False) -> str:
        return re.sub("[\udc80-\udcff]", "\ufffd", self._decoder.decode(data, final))


@dataclass(frozen=True)
class FileEvent:
    """After "ready", which also follows each reconnection, and after "overflow", list again."""

    type: str
    path: str | None
    directory: bool


@dataclass(frozen=True)
class HttpResponse:
    status: int
    headers: dict[str, str]
    body: bytes


def result_of(process: schema.Process) -> Result | None:
    if process["state"] == "lost":
        raise ProcessLostError(process)
    if process["exit_code"] is None:
        return None
    return Result(process["exit_code"], process["stdout"], process["stderr"], process["truncated"], process)

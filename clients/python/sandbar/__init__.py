"""The blocking client for Sandbar. `sandbar.aio` has the same for asyncio."""

from . import schema
from ._common import Body, Chunk, Command, FileEvent, HttpResponse, Result
from ._sync._api import Api
from ._sync._client import Sandbar
from ._sync._files import Files
from ._sync._process import Process
from ._sync._sandbox import Sandbox
from .errors import (
    ConflictError,
    ForbiddenError,
    GoneError,
    InvalidRequestError,
    LimitReachedError,
    NotFoundError,
    PreconditionFailedError,
    ProcessLostError,
    SandbarError,
    UnauthorizedError,
    UnavailableError,
)

__all__ = [
    "Api",
    "Body",
    "Chunk",
    "Command",
    "ConflictError",
    "FileEvent",
    "Files",
    "ForbiddenError",
    "GoneError",
    "HttpResponse",
    "InvalidRequestError",
    "LimitReachedError",
    "NotFoundError",
    "PreconditionFailedError",
    "Process",
    "ProcessLostError",
    "Result",
    "Sandbar",
    "SandbarError",
    "Sandbox",
    "UnauthorizedError",
    "UnavailableError",
    "schema",
]

# Written by clients/generate.py. Do not edit.
"""Repeats requests until they are answered."""

import copy
import math
import random
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from .._request import Endpoint, Request, parse_json, refusal
from .._routes import ROUTES
from ..errors import SandbarError, UnavailableError
from ._http import Http, Reply, StallError
from ._io import sleep

FIRST_DELAY_S = 0.01
LONGEST_DELAY_S = 2
# A server that asks for a longer pause has no room, which the caller should hear at once.
RETRY_AFTER_MAX_S = 10
# For a server that has never answered, whose address is probably wrong, and for cleaning up.
SHORT_PATIENCE_S = 3
# So that a machine that was asleep tries again before it gives up.
FEWEST_TRIES = 3
# How long past a deadline an answer may take, so that even a wait of no time gets one.
GRACE_S = 1


@dataclass
class Patience:
    reconnect_s: float
    stall_s: float
    has_answered: bool = False
    has_given_up: bool = False  # since the last answer


class Connection:
    def __init__(self, endpoint: Endpoint, patience: Patience) -> None:
        self.endpoint, self.patience = endpoint, patience
        self.http = Http(endpoint)
        self.uid: str | None = None
        self.deadline = math.inf
        # A wait that ends before it would look like a stall.
        self.wait_ms = int(500 * patience.stall_s)

    def pinned(self, uid: str) -> "Connection":
        """One whose calls reach that very sandbox or none."""
        pinned = copy.copy(self)
        pinned.uid = uid
        return pinned

    def until(self, deadline: float) -> "Connection":
        """One whose calls stop trying at that `time.monotonic()`, with a TimeoutError."""
        bounded = copy.copy(self)
        bounded.deadline = deadline
        return bounded

    def left_s(self) -> float:
        return max(self.deadline - time.monotonic(), 0)

    def request(self, operation: str, arguments: dict[str, Any]) -> Request:
        return self.endpoint.request(operation, arguments, self.uid)

    def call(self, operation: str, arguments: dict[str, Any]) -> Any:
        request, retry = self.request(operation, arguments), Retry(self, is_cleanup=operation == "deleteSandbox")
        while True:
            with retry, retry.open(request) as reply:
                body = reply.read()
                if not ROUTES[operation].gives_json:
                    return body
                if (result := parse_json(body)) is None:
                    raise refusal(reply.status, None)
                return result

    def is_healthy(self) -> bool:
        try:
            with Retry(self).open(self.request("health", {})):
                return True
        except SandbarError:
            return False


class Retry:
    """Around one try of a call. It swallows a failure that may pass, once it is time for the next try."""

    def __init__(self, connection: Connection, *, is_cleanup: bool = False) -> None:
        self._connection, self._patience = connection, connection.patience
        self._is_cleanup = is_cleanup
        self._since = 0.0
        self.progressed()

    def progressed(self) -> None:
        self._failures = 0
        self._stall_s = self._patience.stall_s

    @contextmanager
    def open(self, request: Request) -> Iterator[Reply]:
        stall_s = min(self._stall_s, self._connection.left_s() + GRACE_S)
        with self._connection.http.exchange(request, stall_s) as reply:
            self._patience.has_answered, self._patience.has_given_up = True, False
            if reply.status >= 300 and reply.status != 304:
                raise refusal(reply.status, parse_json(reply.read()))
            opened = time.monotonic()
            try:
                yield reply
            finally:
                # A quiet stream that lasted was no failure.
                if time.monotonic() - opened > self._patience.stall_s:
                    self._failures = 0

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        if not isinstance(error, SandbarError):
            return False
        asked_s = error.retry_after_s or 0
        if asked_s > RETRY_AFTER_MAX_S or not (asked_s or isinstance(error, UnavailableError)):
            return False
        if self._connection.left_s() == 0:
            raise TimeoutError(f"the time is up: {error}") from error
        if isinstance(error, StallError) and self._connection.is_healthy():
            # The server may only be slow.
            self._failures, self._stall_s = 0, min(2 * self._stall_s, 16 * self._patience.stall_s)
            return True
        if self._failures == 0:
            self._since = time.monotonic()
        self._failures += 1
        patience_s = self._patience.reconnect_s
        if not self._patience.has_answered or (self._is_cleanup and self._patience.has_given_up):
            patience_s = min(patience_s, SHORT_PATIENCE_S)
        if self._failures >= FEWEST_TRIES and time.monotonic() - self._since >= patience_s:
            self._patience.has_given_up = True
            return False
        delay_s = min(FIRST_DELAY_S * 2 ** min(self._failures, 16), LONGEST_DELAY_S)
        sleep(min(asked_s or delay_s * random.uniform(0.5, 1), self._connection.left_s()))
        return True


def paginate(connection: Connection, operation: str, arguments: dict[str, Any]) -> Iterator[Any]:
    while True:
        page = connection.call(operation, arguments)
        for item in page["items"]:
            yield item
        if page["next_cursor"] is None:
            return
        arguments = arguments | {"cursor": page["next_cursor"]}

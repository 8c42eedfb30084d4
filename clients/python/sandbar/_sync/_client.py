# Written by clients/generate.py. Do not edit.
import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Literal

from .. import schema
from .._request import Endpoint
from ..errors import failure
from ._api import Api
from ._connection import Connection, Patience, paginate
from ._process import Process
from ._sandbox import Sandbox


class Sandbar:
    def __init__(
        self,
        url: str | None = None,
        *,
        token: str | None = None,
        tenant: str | None = None,
        ca: str | None = None,
        state: str | None = None,
        reconnect_s: float | None = None,
        stall_s: float = 20,
    ) -> None:
        """What is not given comes from the environment, as for the `sandbar` command.

        It keeps trying a server that has gone away for `reconnect_s` (300), and replaces a connection that is silent
        for `stall_s`.
        """
        if reconnect_s is None:
            if not re.fullmatch(r"\d+(\.\d+)?", seconds := os.environ.get("SANDBAR_RECONNECT") or "300"):
                raise failure("invalid_request", f"SANDBAR_RECONNECT takes seconds, not {seconds!r}")
            reconnect_s = float(seconds)
        if stall_s <= 0:
            raise failure("invalid_request", "stall_s must be above 0")
        self._connection = Connection(Endpoint(url, token, tenant, ca, state), Patience(reconnect_s, stall_s))
        self.api = Api(self._connection)
        """Every plain operation of the server, with the same safe retries."""

    def __enter__(self) -> "Sandbar":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Closes idle connections. Sandboxes stay."""
        self._connection.http.close()

    def create(
        self,
        id: str | None = None,
        *,
        template: str | None = None,
        from_snapshot: str | None = None,
        env: dict[str, str] | None = None,
        labels: dict[str, str] | None = None,
        limits: schema.Limits | None = None,
        egress: schema.Egress | None = None,
        mounts: list[schema.MountsItem] | None = None,
        tools: Literal["auto"] | None = None,
        idle_suspend_s: int | None = None,
        ttl_s: int | None = None,
    ) -> Sandbox:
        """A sandbox that stays. The same `id` with the same settings gives the existing one."""
        info = self.api.create_sandbox(
            id=id,
            template=template,
            from_snapshot=from_snapshot,
            env=env,
            labels=labels,
            limits=limits,
            egress=egress,
            mounts=mounts,
            tools=tools,
            idle_suspend_s=idle_suspend_s,
            ttl_s=ttl_s,
        )
        return Sandbox(self._connection, info)

    @contextmanager
    def temporary(
        self,
        id: str | None = None,
        *,
        template: str | None = None,
        from_snapshot: str | None = None,
        env: dict[str, str] | None = None,
        labels: dict[str, str] | None = None,
        limits: schema.Limits | None = None,
        egress: schema.Egress | None = None,
        mounts: list[schema.MountsItem] | None = None,
        tools: Literal["auto"] | None = None,
        idle_suspend_s: int | None = None,
        ttl_s: int = 300,
    ) -> Iterator[Sandbox]:
        """A sandbox that is deleted when the block ends. If this program dies, it expires within `ttl_s`."""
        sandbox = self.create(
            id,
            template=template,
            from_snapshot=from_snapshot,
            env=env,
            labels=labels,
            limits=limits,
            egress=egress,
            mounts=mounts,
            tools=tools,
            idle_suspend_s=idle_suspend_s,
            ttl_s=ttl_s,
        )
        if id and ttl_s:
            # It may have existed, with little of its time left.
            sandbox.update(ttl_s=ttl_s)
        try:
            with ExitStack() as block:
                sandbox._hold(ttl_s, block)
                yield sandbox
        except BaseException:
            sandbox._abandon()
            raise
        sandbox.delete()

    def get(self, id: str) -> Sandbox:
        return Sandbox(self._connection, self.api.get_sandbox(sandbox=id))

    def list(self, *, label: str | None = None, state: str | None = None) -> Iterator[schema.Sandbox]:
        return paginate(self._connection, "listSandboxes", {"label": label, "state": state})

    def process(self, handle: str) -> Process:
        """Reopens what `Process.handle` saved."""
        if not (parts := re.fullmatch(r"([^/]+)/([^/]+)/([^/]+)", handle.strip())):
            raise failure("invalid_request", f"a process's handle is SANDBOX/UID/PROCESS, not {handle!r}")
        return Process(self._connection.pinned(parts[2]), parts[1], parts[3])

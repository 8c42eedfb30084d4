from collections.abc import AsyncIterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from time import monotonic
from urllib.parse import quote, unquote

from .. import schema
from .._common import Body, Command, HttpResponse, Result, result_of
from .._request import encode
from ..errors import GoneError, NotFoundError, SandbarError, failure
from ._api import Api
from ._connection import SHORT_PATIENCE_S, Connection, paginate
from ._files import Files
from ._io import Lock, repeat
from ._process import Process

RENEWALS_PER_TTL = 4


class Sandbox:
    """One very sandbox: a later one with the same id is not found."""

    def __init__(self, connection: Connection, info: schema.Sandbox) -> None:
        self.id, self.uid = info["id"], info["uid"]
        self._connection = connection.pinned(self.uid)
        self._api = Api(self._connection)
        self.files = Files(self._connection, self.id)
        self._lease: tuple[int, ExitStack] | None = None
        self._renewing = Lock()

    async def run(
        self,
        command: Command,
        *,
        id: str | None = None,
        session: str | None = None,
        cwd: str | None = None,
        env: dict[str, str] | None = None,
        input: str | None = None,
        tty: schema.TerminalSize | None = None,
        merge_stderr: bool | None = None,
        timeout_ms: int | None = None,
    ) -> Result:
        """Runs it once and waits. Any exit code is a result."""
        started = await self._begin(
            command,
            id=id,
            session=session,
            cwd=cwd,
            env=env,
            input=input,
            tty=tty,
            merge_stderr=merge_stderr,
            timeout_ms=timeout_ms,
            wait_ms=self._connection.wait_ms,
        )
        return result_of(started) or await self.process(started["id"]).wait()

    async def start(
        self,
        command: Command,
        *,
        id: str | None = None,
        session: str | None = None,
        cwd: str | None = None,
        env: dict[str, str] | None = None,
        stdin: bool | None = None,
        input: str | None = None,
        tty: schema.TerminalSize | None = None,
        merge_stderr: bool | None = None,
        timeout_ms: int | None = None,
    ) -> Process:
        """With an `id`, a later program that makes the same call gets the same process."""
        started = await self._begin(
            command,
            id=id,
            session=session,
            cwd=cwd,
            env=env,
            stdin=stdin,
            input=input,
            tty=tty,
            merge_stderr=merge_stderr,
            timeout_ms=timeout_ms,
        )
        return self.process(started["id"])

    def process(self, id: str) -> Process:
        return Process(self._connection, self.id, id)

    def processes(self, *, active: bool | None = None) -> AsyncIterator[schema.Process]:
        return paginate(self._connection, "listProcesses", {"sandbox": self.id, "active": active})

    async def info(self) -> schema.Sandbox:
        return await self._api.get_sandbox(sandbox=self.id)

    async def update(
        self,
        *,
        env: dict[str, str] | None = None,
        labels: dict[str, str] | None = None,
        egress: schema.Egress | None = None,
        idle_suspend_s: int | None = None,
        ttl_s: int | None = None,
    ) -> schema.Sandbox:
        """A `ttl_s` ends the renewals of a temporary sandbox, which would undo it."""
        if ttl_s is not None:
            async with self._renewing:
                self._lease = None
        return await self._api.update_sandbox(
            sandbox=self.id, env=env, labels=labels, egress=egress, idle_suspend_s=idle_suspend_s, ttl_s=ttl_s
        )

    async def allow(self, *hosts: str) -> schema.Sandbox:
        """Lets it reach these hosts too."""
        return await self._api.change_egress(sandbox=self.id, add={"allow": list(hosts)})

    async def suspend(self, mode: schema.SuspendMode | None = None) -> schema.Sandbox:
        return await self._api.suspend_sandbox(sandbox=self.id, mode=mode)

    async def resume(self) -> schema.Sandbox:
        return await self._api.resume_sandbox(sandbox=self.id)

    async def snapshot(self, id: str | None = None) -> schema.Snapshot:
        return await self._api.create_snapshot(sandbox=self.id, id=id)

    async def rollback(self, snapshot: str) -> schema.Sandbox:
        return await self._api.rollback_sandbox(sandbox=self.id, snapshot=snapshot)

    async def fork(self, id: str | None = None) -> "Sandbox":
        """A fork has the same `ttl_s`. That of a temporary sandbox is renewed for as long as the original's."""
        fork = Sandbox(self._connection, await self._api.fork_sandbox(sandbox=self.id, id=id))
        if self._lease:
            fork._hold(*self._lease)
        return fork

    async def http(
        self,
        port: int,
        path: str = "/",
        *,
        method: str = "GET",
        headers: dict[str, str] | None = None,
        body: Body | None = None,
    ) -> HttpResponse:
        """HTTP to a port inside. It is sent once, since only that program knows what is safe to repeat."""
        if ".." in unquote(path.partition("?")[0]).split("/"):
            raise failure("invalid_request", 'a path with ".." could lead out of the port')
        rest = quote(encode(path.removeprefix("/")), safe="%/?&=+:@,;")
        request = self._connection.request("visitPort", {"sandbox": self.id, "port": port, "rest": rest})
        own = {*request.headers, "content-length", "transfer-encoding"}
        given = {name: value for name, value in (headers or {}).items() if name.lower() not in own}
        request = replace(request, method=method, headers=given | request.headers, body=body)
        async with self._connection.http.exchange(request, self._connection.patience.stall_s) as reply:
            return HttpResponse(reply.status, reply.headers, await reply.read())

    async def delete(self) -> None:
        """Removes its processes, files and logs. One that is gone already is no error."""
        with suppress(NotFoundError):
            await self._api.delete_sandbox(sandbox=self.id)

    async def _abandon(self) -> None:
        """Tries briefly to delete it, and hides no exception behind a failure: the time limit covers that."""
        with suppress(SandbarError, TimeoutError):
            await Api(self._connection.until(monotonic() + SHORT_PATIENCE_S)).delete_sandbox(sandbox=self.id)

    def _hold(self, ttl_s: int, block: ExitStack) -> None:
        """Renews the time limit until `block` ends."""

        async def renew() -> bool:
            async with self._renewing:
                if not self._lease:
                    return False
                try:
                    await self._api.update_sandbox(sandbox=self.id, ttl_s=ttl_s)
                except SandbarError as error:
                    # Any other failure may pass. If it does not, the owner's next call reports the expiry.
                    return not isinstance(error, NotFoundError | GoneError)
                return True

        if ttl_s:
            self._lease = ttl_s, block
            block.callback(repeat(renew, ttl_s / RENEWALS_PER_TTL))

    async def _begin(self, command: Command, **options: object) -> schema.Process:
        options["command" if isinstance(command, str) else "argv"] = command
        started: schema.Process = await self._connection.call("startProcess", {"sandbox": self.id, **options})
        return started

from collections.abc import AsyncIterator
from typing import Any, Literal

from .. import schema
from .._common import Body, FileEvent
from ._api import Api
from ._connection import Connection, Retry, paginate


class Files:
    """A sandbox's files. Relative paths start at /workspace."""

    def __init__(self, connection: Connection, sandbox: str) -> None:
        self._connection, self._sandbox = connection, sandbox
        self._api = Api(connection)

    async def stream(self, path: str) -> AsyncIterator[bytes]:
        """Continues after a break. If the file has changed by then, that is a PreconditionFailedError."""
        arguments: dict[str, Any] = {"sandbox": self._sandbox, "path": path, "offset": 0}
        retry = Retry(self._connection)
        while True:
            async with retry, retry.open(self._connection.request("readFile", arguments)) as reply:
                async for chunk in reply.chunks():
                    arguments["if_match"] = reply.headers.get("etag")
                    arguments["offset"] += len(chunk)
                    retry.progressed()
                    yield chunk
                return

    async def read(self, path: str) -> bytes:
        return b"".join([chunk async for chunk in self.stream(path)])

    async def read_text(self, path: str) -> str:
        return (await self.read(path)).decode(errors="replace")

    async def write(
        self,
        path: str,
        body: Body,
        *,
        append: bool = False,
        mode: str | None = None,
        if_match: str | None = None,
        if_none_match: str | None = None,
    ) -> schema.WrittenFile:
        """Replaces the file in one step, and makes missing directories. A Path as `body` uploads that file."""
        return await self._api.write_file(
            sandbox=self._sandbox,
            path=path,
            body=body,
            append=append,
            mode=mode,
            if_match=if_match,
            if_none_match=if_none_match,
        )

    async def edit(
        self, path: str, old: str, new: str, *, replace_all: bool = False, if_match: str | None = None
    ) -> schema.EditResult:
        return await self._api.edit_file(
            sandbox=self._sandbox, path=path, old_string=old, new_string=new, replace_all=replace_all, if_match=if_match
        )

    async def delete(self, path: str, *, recursive: bool = False, if_match: str | None = None) -> None:
        await self._api.delete_file(sandbox=self._sandbox, path=path, recursive=recursive, if_match=if_match)

    async def stat(self, path: str, *, follow: bool | None = None) -> schema.FileInfo:
        return await self._api.stat_file(sandbox=self._sandbox, path=path, follow=follow)

    def list(self, path: str = ".", *, depth: int = 1, skip_ignored: bool = False) -> AsyncIterator[schema.FileInfo]:
        arguments = {"sandbox": self._sandbox, "path": path, "depth": depth, "skip_ignored": skip_ignored}
        return paginate(self._connection, "listFiles", arguments)

    async def mkdir(self, path: str, *, mode: str | None = None) -> schema.FileInfo:
        return await self._api.make_directory(sandbox=self._sandbox, path=path, mode=mode)

    async def move(self, path: str, to: str, *, overwrite: bool = False) -> schema.FileInfo:
        return await self._api.move_file(sandbox=self._sandbox, from_=path, to=to, overwrite=overwrite)

    async def glob(
        self,
        pattern: str,
        *,
        path: str = ".",
        include_ignored: bool = False,
        sort: Literal["path", "modified"] | None = None,
        limit: int | None = None,
    ) -> schema.GlobResult:
        return await self._api.glob_files(
            sandbox=self._sandbox, pattern=pattern, path=path, include_ignored=include_ignored, sort=sort, limit=limit
        )

    async def grep(
        self,
        pattern: str,
        *,
        path: str = ".",
        glob: str | None = None,
        literal: bool = False,
        ignore_case: bool = False,
        context: int = 0,
        files_only: bool = False,
        include_ignored: bool = False,
        limit: int | None = None,
    ) -> schema.GrepResult:
        return await self._api.grep_files(
            sandbox=self._sandbox,
            pattern=pattern,
            path=path,
            glob=glob,
            literal=literal,
            ignore_case=ignore_case,
            context=context,
            files_only=files_only,
            include_ignored=include_ignored,
            limit=limit,
        )

    async def pack(self, path: str, *, name: str | None = None) -> bytes:
        """A directory's content as tar."""
        return await self._api.read_archive(sandbox=self._sandbox, path=path, name=name)

    async def unpack(self, path: str, tar: Body) -> schema.ArchiveResult:
        return await self._api.write_archive(sandbox=self._sandbox, path=path, body=tar)

    async def watch(
        self, path: str = ".", *, recursive: bool = False, skip_ignored: bool = False
    ) -> AsyncIterator[FileEvent]:
        arguments = {"sandbox": self._sandbox, "path": path, "recursive": recursive, "skip_ignored": skip_ignored}
        retry = Retry(self._connection)
        while True:
            async with retry, retry.open(self._connection.request("watchFiles", arguments)) as reply:
                async for kind, event in reply.events():
                    retry.progressed()
                    yield FileEvent(kind, event.get("path"), event.get("directory", False))
                return

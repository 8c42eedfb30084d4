"""Starts a long command and shows its output. Interrupt it, and run it again: it goes on where it was.

python3 examples/long_build.py ['COMMAND']
"""

import asyncio
import json
import sys
from pathlib import Path

from sandbar.aio import Sandbar

DEMONSTRATION = "for part in $(seq 60); do echo compiling part $part; sleep 1; done"
BOOKMARK = Path("build.json")


def save(handle: str, offset: int) -> None:
    draft = BOOKMARK.with_suffix(".new")
    draft.write_text(json.dumps({"handle": handle, "offset": offset}))
    draft.replace(BOOKMARK)


async def main(command: str = DEMONSTRATION) -> int:
    async with Sandbar() as sandbar:
        if not BOOKMARK.exists():
            # With these ids, a run that dies before it saves the bookmark still starts only one build.
            box = await sandbar.create("long-build", ttl_s=24 * 3600)
            save((await box.start(command, id="build")).handle, 0)
        bookmark = json.loads(BOOKMARK.read_text())
        build = sandbar.process(bookmark["handle"])
        async for chunk in build.output(offset=bookmark["offset"]):
            sys.stdout.buffer.write(chunk.data)
            sys.stdout.flush()
            save(build.handle, chunk.offset + len(chunk.data))
        BOOKMARK.unlink()
        result = await build.wait()
        await sandbar.api.delete_sandbox(sandbox="long-build")
        return result.exit_code


try:
    sys.exit(asyncio.run(main(*sys.argv[1:2])))
except KeyboardInterrupt:
    sys.exit("The build goes on. Run this again to see the rest.")

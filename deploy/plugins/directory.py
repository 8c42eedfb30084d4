#!/usr/bin/env python3
"""An example plugin: bubblewrap sandboxes in a directory of your choice, such as another disk.

The protocol is in docs/backends/plugin.md.
"""

import json
import os
import sys


def say(**message: object) -> None:
    print(json.dumps({"sandbar": 1, **message}), flush=True)


def main() -> None:
    request = json.loads(sys.stdin.readline())
    directory = request["options"].get("directory")

    if request["action"] == "describe":
        if isinstance(directory, str) and os.path.isabs(directory):
            say(ok=True, capabilities=["memory_limit", "pids_limit", "snapshots"])
        else:
            message = "options.directory must be an absolute path"
            say(error={"code": "invalid_request", "message": message})
        return

    if request["action"] == "create":
        say(progress=f"creating the sandbox in {directory}")

    # sandbar-remote carries out every other action, and answers in our place. A plugin for
    # another machine would run it there.
    request["options"] = {"directory": directory}
    os.execv(request["remote"], [request["remote"], json.dumps(request)])


if __name__ == "__main__":
    main()

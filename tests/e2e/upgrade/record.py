#!/usr/bin/env python3
"""Makes the fixtures of a release from its programs, in a new folder that the upgrade tests then play too.

    tests/e2e/upgrade/record.py BUILD_DIRECTORY NAME

releases/NAME/state.tar.gz      a state directory as a killed server left it
releases/NAME/answers.jsonl.gz  what that server had answered about it
releases/NAME/link.jsonl.gz     the next server's talk with the guest of the sandbox "live", which had lived on
releases/NAME/live-uid          that sandbox's uid
"""

import gzip
import io
import os
import pathlib
import re
import shutil
import signal
import sqlite3
import subprocess
import sys
import tarfile
import tempfile

import conversation
import history
from tape import Client, Tap, Tape, wait_until

HERE = pathlib.Path(__file__).resolve().parent
JOURNAL = ("sandbar.db", "sandbar.db-wal")
# Not what tells of running processes, nor the operator's token.
KEPT = re.compile(r"sandbar\.db(-wal)?|secrets\.key|snapshots.*|boxes(/[^/]+(/(workspace|home|tmp).*)?)?")


class Server:
    def __init__(self, build, root):
        self.build = build
        self.state = root / "state"
        self.env = {"PATH": "/usr/bin:/bin", "HOME": str(root), "SANDBAR_STATE": str(self.state)}
        self.env["SANDBAR_LISTEN"] = "127.0.0.1:0"
        self.process = None

    def stop(self, how=signal.SIGTERM):
        if self.process:
            self.process.send_signal(how)
            self.process.wait()

    def restart(self, *flags, **env):
        self.stop()
        url = self.state / "url"
        url.unlink(missing_ok=True)
        argv = [self.build / "sandbard", "--log-level", "error", *flags]
        self.process = subprocess.Popen(argv, env=self.env | env)
        wait_until(lambda: url.exists() and url.read_text())

    def down(self):
        self.restart()
        subprocess.run([self.build / "sandbar", "down"], env=self.env, check=True, capture_output=True)
        self.process.wait()

    def archive(self):
        """What a kill at this moment would leave."""

        def choose(member):
            member.uid, member.gid, member.uname, member.gname, member.mtime = 0, 0, "", "", 0
            return member if KEPT.fullmatch(member.name) else None

        self.process.send_signal(signal.SIGSTOP)
        os.waitpid(self.process.pid, os.WUNTRACED)
        content = io.BytesIO()
        with tarfile.open(fileobj=content, mode="w") as tar:
            for path in sorted(self.state.iterdir()):
                tar.add(path, path.name, filter=choose)
        self.process.send_signal(signal.SIGCONT)
        return content.getvalue()


def unpack_journal(archive, directory):
    (directory / "sandbar.db-shm").unlink(missing_ok=True)
    with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        for name in JOURNAL:
            (directory / name).write_bytes(tar.extractfile(name).read())


def check_tables(archive, directory):
    unpack_journal(archive, directory)
    db = sqlite3.connect(directory / "sandbar.db")
    for (table,) in db.execute("SELECT name FROM sqlite_schema WHERE type = 'table'").fetchall():
        assert db.execute(f'SELECT count(*) FROM "{table}"').fetchone()[0], f"history.py leaves {table} empty"
    db.close()


def record(server, root, folder):
    api = Client(server.state)
    history.make(server, api)
    answers = Tape(server.state, history.is_left_out)
    history.ask(api, answers)

    uid = conversation.create(api)
    server.stop()
    tap = Tap(server.state / "boxes" / uid / "link", Tape(server.state, None))
    server.restart()
    conversation.leave_unfinished(api, tap, server.state)
    archive = server.archive()
    conversation.start_orphan(api, tap)
    server.stop(signal.SIGKILL)
    unpack_journal(archive, server.state)

    link = tap.tape = Tape(server.state, conversation.is_left_out)
    tap.is_last = lambda kind, payload: False
    server.restart()
    conversation.hold(link)
    server.stop()
    tap.remove()

    check_tables(archive, root)
    conversation.check_coverage(link, HERE.parents[2] / "base/link.h")
    everything = archive + answers.content() + link.content()
    token = (server.state / "token").read_text().strip()
    for private in (str(root), str(server.build), str(HERE.parents[2]), token):
        assert private.encode() not in everything and private.encode().hex().encode() not in everything, private

    folder.mkdir(parents=True)
    (folder / "state.tar.gz").write_bytes(gzip.compress(archive, mtime=0))
    (folder / "live-uid").write_text(uid)
    answers.save(folder / "answers.jsonl.gz")
    link.save(folder / "link.jsonl.gz")


def main():
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    folder = HERE / "releases" / sys.argv[2]
    if folder.exists():
        sys.exit(f"{folder} exists, and a release's fixtures never change: choose another name")
    root = pathlib.Path(tempfile.mkdtemp(prefix="sandbar-record-"))
    root.chmod(0o711)
    server = Server(pathlib.Path(sys.argv[1]).resolve(), root)
    try:
        record(server, root, folder)
    finally:
        server.down()
        shutil.rmtree(root)


main()

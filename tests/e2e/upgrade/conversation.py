"""Work that one server leaves unfinished in the sandbox "live", and what the next one then says to its guest."""

import contextlib
import re
import sqlite3
import threading

import history
from tape import wait_until

LIVE = "/v1/sandboxes/live"
PROCESSES = f"{LIVE}/processes"
FILES = f"{LIVE}/files"
ACK, FORGET, EVENT, RESULT = 4, 8, 35, 37
SESSION, FINISHED = 5, 8
APPEND = ("PUT", f"{FILES}?path=appended&append=true", b"once\n", {"Idempotency-Key": "unanswered"})
ORPHAN = {"id": "orphan", "command": "echo adopted"}
# More than a call's first credit, and than the first window.
BULK = b"".join(b"%01000d\n" % line for line in range(600))
# Answers one request, and ends the reply by ending the connection.
WEB_SERVER = r"""
import socket
listener = socket.create_server(("127.0.0.1", 8000))
print("ready", flush=True)
peer = listener.accept()[0]
peer.recv(9999)
peer.sendall(b"HTTP/1.0 200 OK\r\n\r\nfrom inside")
"""


def is_left_out(name):
    """These depend on the time."""
    return name.endswith("_at") or history.is_left_out(name)


def create(api):
    egress = {"allow": ["example.invalid"]}
    return api("POST", "/v1/sandboxes", {"id": "live", "idle_suspend_s": 0, "egress": egress})["uid"]


def count(state, query):
    with contextlib.closing(sqlite3.connect(f"file:{state}/sandbar.db?mode=ro", uri=True)) as db:
        return db.execute(f"SELECT count(*) FROM {query}").fetchone()[0]


def leave_unfinished(api, tap, state):
    """A running process, an exit of which only the shell state has arrived, and a change with no answer."""
    api("POST", PROCESSES, {"id": "running", "command": "cat; echo done >&2", "stdin": True})
    api("POST", f"{PROCESSES}/running/input?writer=w&offset=0", b"before\n")
    wait_until(lambda: api("GET", f"{PROCESSES}/running/output"))
    tap.is_last = lambda kind, payload: kind == EVENT and payload[8] == SESSION
    api("POST", PROCESSES, {"id": "exiting", "command": "export HALFWAY=yes; exit 4", "session": "s"})
    wait_until(lambda: count(state, "session_reports"))

    def append():
        with contextlib.suppress(OSError):
            api(*APPEND)

    threading.Thread(target=append, daemon=True).start()
    wait_until(lambda: any(kind == RESULT and b"appended" in payload for kind, _, payload in tap.tape.frames("guest")))


def start_orphan(api, tap):
    """The archive lacks this start, as after a power loss."""
    api("POST", PROCESSES, ORPHAN)
    wait_until(lambda: any(payload.endswith(b"adopted\n") for _, _, payload in tap.tape.frames("guest")))


def await_acknowledgements(tape):
    def ends():
        events = (frame for frame in tape.frames("guest") if frame[0] == EVENT and frame[2][8] == FINISHED)
        return {(ACK, channel, payload[:8]) for _, channel, payload in events}

    wait_until(lambda: ends() <= set(tape.frames("server")))


def start(tape, name, **definition):
    tape("POST", PROCESSES, {"id": name, **definition})


def collect(tape, *names):
    for name in names:
        tape("GET", f"{PROCESSES}/{name}/output?follow=close")
        history.finish(tape.unrecorded, f"{PROCESSES}/{name}")
    await_acknowledgements(tape)
    for name in names:
        tape("GET", f"{PROCESSES}/{name}?wait_ms=0")


def await_output(tape, name, length):
    tape("GET", f"{PROCESSES}/{name}/output?follow=exit&limit={length}")


def finish_old_work(tape):
    tape(*APPEND)
    tape("GET", f"{FILES}?path=appended")
    tape("POST", f"{PROCESSES}/running/input?writer=w&offset=99", b"hole", refusal=409)
    tape("POST", f"{PROCESSES}/running/input?writer=w&offset=0&close=true", b"before\nafter\n")
    collect(tape, "running", "exiting", "orphan")
    tape("POST", PROCESSES, ORPHAN)
    tape("GET", f"{LIVE}/sessions/s")
    wait_until(lambda: any(kind == FORGET for kind, _, _ in tape.frames("server")))


def run_processes(tape):
    start(tape, "restored", command="echo $HALFWAY $GIVEN $PWD; cat", session="s", env={"GIVEN": "x"}, input="text")
    start(tape, "bulk", command="for i in {0..599}; do printf '%01000d\\n' $i; done")
    start(tape, "missing", argv=["no-such-program"])
    start(tape, "timed-out", command="pwd >&2; sleep 99", cwd="/tmp", merge_stderr=True, timeout_ms=500)
    start(tape, "terminal", command="echo ready; read; stty size; sleep 99", tty={"rows": 10, "cols": 40})
    await_output(tape, "terminal", len("ready\r\n"))
    tape("POST", f"{PROCESSES}/terminal/resize", {"rows": 12, "cols": 30})
    tape("POST", f"{PROCESSES}/terminal/input", b"\n")
    await_output(tape, "terminal", len("ready\r\n\r\n12 30\r\n"))
    tape("POST", f"{PROCESSES}/terminal/signal", {"signal": "KILL"})
    collect(tape, "restored", "bulk", "missing", "timed-out", "terminal")
    tape("GET", f"{PROCESSES}/terminal/screen")


def use_files(tape):
    tape("PUT", f"{FILES}?path=bulk", BULK)
    tape("GET", f"{FILES}?path=bulk")
    tape("GET", f"{FILES}?path=bulk", None, {"Range": "bytes=1995-2001"})
    tape("GET", f"{FILES}?path=absent", refusal=404)
    tape("POST", f"{FILES}/mkdir", {"path": "directory"})
    tape("POST", f"{FILES}/move", {"from": "appended", "to": "directory/moved"})
    tape("POST", f"{FILES}/edit", {"path": "directory/moved", "old_string": "once", "new_string": "edited"})
    for query in ("stat?path=bulk", "list?path=directory", "glob?pattern=**/mov*", "grep?pattern=edited"):
        tape("GET", f"{FILES}/{query}")
    tape("PUT", f"{FILES}/archive?path=copy", tape("GET", f"{FILES}/archive?path=directory"))
    tape("DELETE", f"{FILES}?path=bulk")
    tape.leave_after_head(f"{FILES}/watch?path=directory")
    tape("GET", f"{LIVE}/usage")


def use_tunnels(tape):
    start(tape, "web", argv=["python3", "-c", WEB_SERVER])
    await_output(tape, "web", len("ready\n"))
    tape("GET", f"{LIVE}/ports/8000/")
    start(tape, "refused", command="curl -s -o /dev/null -w '%{http_code}' http://blocked.invalid/")
    collect(tape, "web", "refused")


def suspend(tape):
    start(tape, "stopped", command="echo waiting; sleep 999")
    await_output(tape, "stopped", len("waiting\n"))
    tape("POST", f"{LIVE}/snapshots", {"id": "of-live"})
    tape("POST", f"{LIVE}/suspend", {"mode": "freeze"})
    tape("POST", f"{LIVE}/resume")
    tape("POST", f"{LIVE}/suspend", {"mode": "disk"})
    tape("GET", f"{PROCESSES}/stopped?wait_ms=0")


def hold(tape):
    for part in (finish_old_work, run_processes, use_files, use_tunnels, suspend):
        part(tape)


def check_coverage(tape, header):
    """The records of a serial line are not the link's: they pass between two copies of sandbar-guest."""
    frames = tape.frames("server") + tape.frames("guest")
    seen = {("LINK", kind) for kind, _, _ in frames} | {("EVENT", body[8]) for kind, _, body in frames if kind == EVENT}
    for family, name, number in re.findall(r"^\t(LINK|EVENT)_(?!SERIAL)(\w+) = (\d+),", header.read_text(), re.M):
        assert (family, int(number)) in seen, f"conversation.py brings about no {family}_{name}"

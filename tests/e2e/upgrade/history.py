"""A past that fills every table, and the questions about it. database.c relies on the names here."""

import contextlib
import glob
import os
import signal
import sqlite3

from tape import wait_until

WORK = "/v1/sandboxes/work"
ACME = {"Sandbar-Tenant": "acme"}
# Repeated after the upgrade, when they must do nothing more.
KEYED = [
    ("POST", f"{WORK}/processes", {"command": "echo once"}, {"Idempotency-Key": "start"}),
    ("PUT", f"{WORK}/files?path=appended&append=true", b"once\n", {"Idempotency-Key": "append"}),
    ("POST", f"{WORK}/snapshots", {}, {"Idempotency-Key": "snapshot"}),
]
SHELL_STATE = "mkdir -p src; cd src; export COLOUR=blue; list=(a 'b c'); greet() { echo hello; }; alias l=ls; umask 027"
ENDINGS = {
    "both": {"command": r"printf 'out \377\0\n'; sleep .1; echo err >&2; sleep .1; echo é; exit 3"},
    "large": {"command": "for i in {1..200}; do printf '%01000d\\n' $i; done"},
    "silent": {"argv": ["true"]},
    "signalled": {"command": "echo bye; kill -TERM $$"},
    "timed-out": {"command": "sleep 99", "timeout_ms": 50},
    "missing": {"argv": ["no-such-program"]},
    "late": {"command": "echo before; (sleep .2; echo after) &"},
    "saver": {"command": SHELL_STATE, "session": "s"},
}
tokens = {}


def is_left_out(name):
    """These tell of the machine, the release or what came later."""
    return name in ("message", "next_cursor", "suspend_modes")


def run(api, sandbox, name, definition, headers=None):
    api("POST", f"{sandbox}/processes", {"id": name, **definition}, headers)
    finish(api, f"{sandbox}/processes/{name}", headers)


def finish(api, process, headers=None):
    wait_until(lambda: not api("GET", process, None, headers)["active"])


def create(api, name, **definition):
    """With a process that runs on."""
    sandbox = api("POST", "/v1/sandboxes", {"id": name, "labels": {"era": "past"}, **definition})
    linger(api, f"/v1/sandboxes/{name}", "lingering")
    return sandbox


def linger(api, sandbox, name):
    api("POST", f"{sandbox}/processes", {"id": name, "command": "echo waiting; sleep 999"})
    wait_until(lambda: api("GET", f"{sandbox}/processes/{name}/output"))


def await_state(api, name, state):
    wait_until(lambda: api("GET", f"/v1/sandboxes/{name}")["state"] == state)


def use_terminal(api):
    terminal = f"{WORK}/processes/terminal"
    command = r"stty size; printf '\e[1m%050d\e[m\n' 1; read; stty size; printf '%050d\n' 2"
    api("POST", f"{WORK}/processes", {"id": "terminal", "command": command, "tty": {"rows": 10, "cols": 40}})
    wait_until(lambda: b"01" in api("GET", f"{terminal}/output"))
    api("POST", f"{terminal}/resize", {"rows": 12, "cols": 30})
    api("POST", f"{terminal}/input?writer=keys&offset=0", b"typed\n")
    finish(api, terminal)


def fill_work(server, api):
    create(api, "work", template="prepared", env={"PLACE": "work"}, egress={"allow": ["example.invalid"]})
    command = "for i in {1..12}; do seq ${i}00 ${i}99; sleep .05; echo err $i >&2; sleep .05; done"
    run(api, WORK, "trimmed", {"command": command})
    assert api("GET", f"{WORK}/processes/trimmed")["gaps"]
    server.restart()
    for name, definition in ENDINGS.items():
        run(api, WORK, name, definition)
    run(api, WORK, "refused", {"command": "curl -s http://blocked.invalid/"})
    use_terminal(api)
    api("PUT", f"{WORK}/files?path=note", b"saved\n")
    api("POST", f"{WORK}/snapshots", {"id": "saved"})
    api("POST", f"{WORK}/rollback", {"snapshot": "saved"})
    api("PUT", f"{WORK}/files?path=note", b"changed\n")
    api("PATCH", WORK, {"env": {"PLACE": "patched"}})
    for request in KEYED:
        api(*request)
    linger(api, WORK, "stopped")
    api("POST", f"{WORK}/suspend", {"mode": "disk"})


def fill_other_sandboxes(server, api):
    create(api, "frozen")
    api("POST", "/v1/sandboxes/frozen/suspend", {"mode": "freeze"})
    record = server.state / "boxes" / create(api, "died")["uid"] / "pid"
    os.kill(int(record.read_text().split()[0]), signal.SIGKILL)
    await_state(api, "died", "suspended")
    create(api, "expired")
    api("PATCH", "/v1/sandboxes/expired", {"ttl_s": 1})
    await_state(api, "expired", "expired")
    for name, query in (("deleted", ""), ("purged", "?purge=true")):
        create(api, name)
        api("DELETE", f"/v1/sandboxes/{name}{query}")
    create(api, "failed")
    api("POST", "/v1/sandboxes/failed/suspend", {"mode": "disk"})
    server.restart("--guest", "/bin/false")
    api("POST", "/v1/sandboxes/failed/resume", refusal=503)
    await_state(api, "failed", "failed")
    server.restart()


def fill_access(api):
    api("PUT", "/v1/tenants/acme", {"quotas": {"sandboxes": 5}})
    api("POST", "/v1/sandboxes", {"id": "theirs"}, ACME)
    run(api, "/v1/sandboxes/theirs", "p", {"command": "echo theirs"}, ACME)
    api("POST", "/v1/sandboxes/theirs/suspend", {"mode": "disk"}, ACME)
    for name, definition in {
        "admin": {"tenant": "acme", "role": "admin", "ttl_s": 100 * 365 * 86400},
        "limited": {"role": "viewer", "sandbox": "work"},
        "revoked": {"role": "user"},
    }.items():
        tokens[name] = api("POST", "/v1/tokens", {"name": name, **definition})
    api("DELETE", f"/v1/tokens/{tokens['revoked']['id']}")
    api("PUT", "/v1/secrets/api", {"value": "Bearer made-up", "hosts": ["127.0.0.2"], "env": "API_KEY"})


def put_clock_right(server):
    clock = server.state.with_name("clock")
    clock.write_text("-3600")
    server.restart(
        LD_PRELOAD=glob.glob("/usr/lib/*/faketime/libfaketimeMT.so.1")[0],
        FAKETIME_TIMESTAMP_FILE=str(clock),
        FAKETIME_NO_CACHE="1",
        FAKETIME_DONT_FAKE_MONOTONIC="1",
        FAKETIME_FORCE_MONOTONIC_FIX="0",
    )
    clock.with_suffix(".new").write_text("+0")
    clock.with_suffix(".new").replace(clock)
    with contextlib.closing(sqlite3.connect(server.state / "sandbar.db")) as db:
        wait_until(lambda: db.execute("SELECT * FROM clock_jumps").fetchall())


def make(server, api):
    put_clock_right(server)
    server.restart("--log-bytes", "2K", "--log-head-bytes", "600")
    api("PUT", "/v1/templates/prepared", {"backend": "bubblewrap", "setup": ["echo prepared | tee prepared"]})
    fill_work(server, api)
    fill_other_sandboxes(server, api)
    fill_access(api)


def ask_about_log(api, tape, process):
    status = tape("GET", f"{process}?wait_ms=0")
    for stream in ("", "&stream=stdout", "&stream=stderr"):
        head = tape("GET", f"{process}/output?offset=0{stream}")
        if status["gaps"]:
            gone = tape("GET", f"{process}/output?offset={len(head)}{stream}", refusal=410)
            tape("GET", f"{process}/output?offset={gone['error']['offset']}{stream}")
    tape("GET", f"{process}/output?offset=-5&limit=3")


def ask(api, tape):
    for sandbox in tape("GET", "/v1/sandboxes?state=all&label=era=past")["items"]:
        processes = f"/v1/sandboxes/{sandbox['id']}/processes"
        for process in tape("GET", processes)["items"]:
            ask_about_log(api, tape, f"{processes}/{process['id']}")
    for path in ("processes/terminal/screen", "sessions", "sessions/s", "refusals"):
        tape("GET", f"{WORK}/{path}")
    for path in ("templates/prepared", "templates/prepared/setup/output", "snapshots", "tokens", "secrets"):
        tape("GET", f"/v1/{path}")
    tape("GET", "/v1/tenants/acme")
    tape("GET", "/v1/sandboxes/deleted", refusal=404)

    bearer = {name: {"Authorization": f"Bearer {token['token']}"} for name, token in tokens.items()}
    tape("GET", "/v1/sandboxes/theirs/processes/p/output", None, bearer["admin"])
    tape("GET", "/v1/whoami", None, bearer["limited"])
    tape("GET", "/v1/sandboxes", None, bearer["limited"])
    tape("GET", "/v1/whoami", None, bearer["revoked"], refusal=401)

    for request in KEYED:
        tape(*request)
    tape("POST", f"{WORK}/processes", {"id": "both", **ENDINGS["both"]})
    tape("POST", f"{WORK}/processes", {"id": "both", "command": "another"}, refusal=409)

    for query, headers in (("", None), ("", ACME), ("&host=true", None)):
        count = len(api("GET", f"/v1/events?limit=1000{query}", None, headers)["items"])
        tape("GET", f"/v1/events?limit={count}{query}", None, headers)

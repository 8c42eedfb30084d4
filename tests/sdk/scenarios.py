"""scenarios.mjs has the same; scenarios.c runs them, through run.py."""

import asyncio
import copy
import json
import multiprocessing
import os
import pickle
import re
import subprocess
import sys
from asyncio import sleep
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import sandbar as sdk
from sandbar.aio import Sandbar

HERE = Path(__file__).parent
NUMBERS = "".join(f"{i + 1}é\n" for i in range(200000))
PRINT_NUMBERS = "seq 200000 | sed s/$/é/"


def fault(what):
    print(what, flush=True)
    sys.stdin.readline()


@contextmanager
def raises(kind, check=lambda error: True):
    try:
        yield
    except kind as error:
        assert check(pickle.loads(pickle.dumps(error))), error
    else:
        raise AssertionError(f"no {kind.__name__}")


async def every(items):
    return [item async for item in items]


async def text_of(chunks):
    return "".join([chunk.text async for chunk in chunks])


async def see(process, text):
    async for chunk in process.output():
        if text in chunk.text:
            return
    raise AssertionError(f"no {text}")


def in_child(call, *arguments):
    def run():
        if asyncio.iscoroutine(result := call(*arguments)):
            asyncio.run(result)

    child = multiprocessing.get_context("fork").Process(target=run)
    child.start()
    child.join()
    assert child.exitcode == 0


async def covers_the_api():
    sandbar = Sandbar()
    box = await sandbar.create()
    left_out = json.loads((HERE / "left_out.json").read_text())
    methods = [name for name in dir(sandbar.api) if not name.startswith("_")]
    covered = {re.sub("_(.)", lambda word: word[1].upper(), name): getattr(sandbar.api, name) for name in methods}
    covered |= {"watchFiles": box.files.watch, "visitPort": box.http}
    paths = (await sandbar.api.openapi())["paths"].values()
    served = {operation["operationId"] for path in paths for operation in path.values() if "operationId" in operation}
    assert not (difference := served ^ {*covered, *left_out}), difference

    await sandbar.api.put_tenant(name="acme", quotas={"sandboxes": 1})
    token = (await sandbar.api.create_token(tenant="acme", role="viewer"))["token"]
    assert (await Sandbar(token=token).api.who_am_i())["tenant"] == "acme"
    with raises(sdk.ForbiddenError):
        await Sandbar(token=token).create()
    await Sandbar(tenant="acme").create()
    with raises(sdk.LimitReachedError):
        await Sandbar(tenant="acme").create()
    await sandbar.api.put_tenant(name="acme", rate={"requests_per_s": 2, "burst": 1})
    for _ in range(2):
        assert len(await every(Sandbar(token=token).list())) == 1
    assert b"\nsandbar_" in await sandbar.api.get_metrics()


async def works_with_files_and_processes():
    sandbar = Sandbar()
    box = await sandbar.create(labels={"job": "a b"})
    odd = "d/a b+c&é#%2F?.txt"
    async for event in box.files.watch():
        if event.type != "ready":
            break
        await box.files.mkdir("d")
    assert event == sdk.FileEvent("created", "/workspace/d", True)
    etag = (await box.files.write(odd, "one\n"))["etag"]
    await box.files.edit(odd, "one", "two", if_match=etag)
    with raises(sdk.PreconditionFailedError):
        await box.files.write(odd, "", if_match=etag)
    assert (await box.run(["cat", odd])).stdout == "two\n"
    assert (await box.files.grep("tw."))["items"][0]["path"] == f"/workspace/{odd}"
    await box.files.unpack("copy", await box.files.pack("d"))
    await box.files.move(odd, "moved")
    assert len((await box.files.glob("*.txt"))["items"]) == 1
    await box.files.write("empty", "")
    assert await box.files.read_text("empty") == ""
    await box.files.write("marked", "\ufeffa")
    assert await box.files.read_text("marked") == "\ufeffa"
    await box.run("mkdir many; cd many; touch $(seq 1200)")
    assert len(await every(box.files.list("many"))) == 1200
    await box.files.delete("many", recursive=True)

    snapshot = await box.snapshot()
    await box.files.delete("moved")
    await box.rollback(snapshot["id"])
    assert (await box.suspend())["state"] == "suspended"
    assert (await box.resume())["state"] == "running"
    assert (await (await box.fork()).files.stat("moved"))["size"] == 4
    assert len(await every(sandbar.list(label="job=a b"))) == 2
    assert (await box.allow("a.example"))["egress"]["allow"] == ["a.example"]

    await box.run("cd d; X=1", session="s")
    result = await box.run("echo $X $PWD; echo oops >&2; exit 3", session="s")
    assert (result.exit_code, result.stdout, result.stderr) == (3, "1 /workspace/d\n", "oops\n")
    assert await text_of(box.process(result.process["id"]).output(stream="stderr", offset=-3, follow=False)) == "ps\n"

    terminal = await box.start("read -r _; stty size; sleep 600", tty={"rows": 5, "cols": 20})
    await terminal.resize(rows=6, cols=30)
    await terminal.write("\n")
    await see(terminal, "30")
    assert "6 30" in (await terminal.screen())["lines"]
    with raises(TimeoutError):
        await terminal.wait(0.05)
    assert [each["id"] async for each in box.processes(active=True)] == [terminal.id]
    await terminal.kill()
    assert (await terminal.wait()).exit_code == 143

    await see(await box.start("python3 -um http.server -b 127.0.0.1 8000"), "Serving")
    assert (await box.http(8000, "/moved?a=b")).body == b"two\n"
    assert (await box.http(8000, "/missing")).status == 404
    for name in ("Content-Length", "content-length", "Transfer-Encoding", "HOST", "Authorization"):
        assert (await box.http(8000, "/moved", headers={name: "3"})).body == b"two\n", name


async def fails_with_typed_errors():
    sandbar = Sandbar(reconnect_s=0.2)
    with raises(sdk.UnauthorizedError):
        await Sandbar(token="wrong").create()
    with raises(sdk.InvalidRequestError):
        await Sandbar(token="a\r\nb: c").create()
    with raises(sdk.InvalidRequestError):
        Sandbar("ssh://box")
    with raises(sdk.InvalidRequestError):
        sandbar.process("nonsense")
    with raises(sdk.InvalidRequestError):
        await sandbar.get("..")
    with raises(sdk.InvalidRequestError):
        await sandbar.create("a b")
    with raises(sdk.NotFoundError, lambda error: error.code == "not_found" and "box" in str(error)):
        await sandbar.get("box")

    old = await sandbar.create("box")
    with raises(sdk.ConflictError):
        await sandbar.create("box", env={"A": "b"})
    with raises(FileNotFoundError):
        await old.files.write("file", Path("missing"))
    sleeper = await old.start("sleep 600")
    await old.suspend("disk")
    with raises(sdk.ProcessLostError, lambda error: error.process["reason"] == "sandbox_stopped"):
        await sleeper.wait()
    await old.delete()
    box = await sandbar.create("box")
    with raises(sdk.NotFoundError):
        await old.run("true")
    with raises(sdk.NotFoundError):
        await old.files.write("big", bytes(20_000_000))
    await old.delete()
    assert (await box.info())["state"] == "running"
    fault("kill")
    with raises(sdk.UnavailableError):
        await box.run("true")


async def changes_once_when_replies_are_lost():
    async def losing(change, *arguments, **options):
        fault("cut 0 2 replies")
        return await change(*arguments, **options)

    sandbar = Sandbar()
    box = await losing(sandbar.create)
    assert len(await every(sandbar.list())) == 1
    assert (await losing(box.run, "echo run >>log; cat log")).stdout == "run\n"
    reader = await losing(box.start, "cat >>log", stdin=True)
    await losing(reader.write, "in")
    await losing(reader.write, b"put\n")
    await losing(reader.close_input)
    await reader.wait()
    await losing(box.files.write, "log", "end\n", append=True)
    await losing(box.files.edit, "log", "end", "+end")
    await losing(box.files.move, "log", "moved")
    assert await box.files.read_text("moved") == "run\ninput\n+end\n"
    await losing(box.delete)
    assert await every(sandbar.list()) == []


async def transfers_through_cuts():
    box = await Sandbar().create()
    printer = await box.start(PRINT_NUMBERS)
    fault("cut 200003 8 replies")
    assert await text_of(printer.output()) == NUMBERS

    reader = await box.start("cat >input", stdin=True)
    fault("cut 300007 4 requests")
    await reader.write(NUMBERS, close=True)
    await reader.wait()
    Path("local").write_bytes(NUMBERS.encode())
    fault("cut 300007 2 requests")
    await box.files.write("upload", Path("local"), append=True)
    assert (await box.run("cmp input upload")).exit_code == 0
    fault("cut 200003 6 replies")
    assert await box.files.read_text("input") == NUMBERS

    fault("cut 200003 1 replies")
    download = box.files.stream("input")
    await anext(download)
    await Sandbar(state=os.environ["SANDBAR_STATE"]).api.write_file(sandbox=box.id, path="input", body=NUMBERS)
    with raises(sdk.PreconditionFailedError):
        await every(download)


async def replaces_stalled_connections():
    box = await Sandbar(stall_s=0.3).create()
    fault("stall")
    assert (await box.run("echo run >>log; sleep 0.5; cat log")).stdout == "run\n"
    echo = await box.start("cat", stdin=True)
    await echo.write("one")
    output = echo.output()
    assert (await anext(output)).text == "one"
    fault("stall")
    await echo.write("two", close=True)
    assert await text_of(output) == "two"


async def outlasts_a_killed_server():
    box = await Sandbar().create()
    build = await box.start(f"echo start; read -r word; echo $word; {PRINT_NUMBERS}; exit 7", stdin=True)
    output = build.output()
    first = await anext(output)
    fault("restart")
    await build.write("go\n")
    second = await anext(output)
    fault("restart")
    assert first.text + second.text + await text_of(output) == f"start\ngo\n{NUMBERS}"
    fault("restart")
    assert (await build.wait()).exit_code == 7

    reopen = "import('sandbar').then((sdk) => new sdk.Sandbar().process(process.argv[1]).wait()).then(console.log)"
    assert "exit_code: 7," in subprocess.check_output(["node", "-e", reopen, build.handle], cwd=HERE, text=True)


async def reports_gaps():
    box = await Sandbar().create()
    flood = await box.start("head -c 8000000 /dev/zero")
    await flood.wait()
    while not (await flood.info())["gaps"]:
        await sleep(0.02)
    with raises(sdk.GoneError, lambda error: error.offset > 0):
        await every(flood.output())
    gaps = []
    kept = await text_of(flood.output(on_gap=gaps.append))
    assert gaps and len(kept) + sum(gap["to"] - gap["from"] for gap in gaps) == 8000000


async def leaks_nothing():
    async with Sandbar() as sandbar:
        with raises(ZeroDivisionError):
            async with sandbar.temporary():
                raise ZeroDivisionError
        assert await every(sandbar.list(state="all")) == []

        with subprocess.Popen([sys.executable, sys.argv[0], "hold", sys.argv[2]], stdout=subprocess.PIPE) as holder:
            holder.stdout.readline()
            box = await sandbar.get("held")
            expires_at = (await box.info())["expires_at"]
            while (await box.info())["expires_at"] == expires_at:
                await sleep(0.05)
            assert (await box.info())["state"] == "running"
            holder.kill()
        while (await box.info())["state"] != "expired":
            await sleep(0.05)
        with raises(sdk.GoneError):
            await box.run("true")


async def holds_forks():
    async with Sandbar() as sandbar:
        async with sandbar.temporary(ttl_s=3) as box:
            kept = await box.fork()
            await kept.update(ttl_s=0)
            fork = await box.fork()
            expires_at = (await fork.info())["expires_at"]
            while (info := await fork.info())["expires_at"] == expires_at:
                assert info["state"] == "running"
                await sleep(0.05)
            assert info["state"] == "running"
        while (await fork.info())["state"] != "expired":
            await sleep(0.05)
        assert (await kept.info())["expires_at"] is None


async def hold():
    async with Sandbar().temporary("held", ttl_s=3):
        print("holding", flush=True)
        await sleep(60)


async def writes_from_forks_and_copies():
    box = await Sandbar(stall_s=3600).create()
    cat = await box.start("cat", stdin=True)
    await cat.write("a")
    in_child(cat.write, "b")
    async with cat._input.lock:  # as when another thread is writing
        in_child(cat.write, "c")
    await copy.copy(cat).write("d")
    await cat.write("e")
    unused = Sandbar().process(cat.handle)
    for twin, text in zip([copy.deepcopy(unused), pickle.loads(pickle.dumps(unused)), unused], "fgh"):
        await twin.write(text)
    await cat.close_input()
    assert (await cat.wait()).stdout == "abcdefgh"


async def ends_input_twice():
    box = await Sandbar().create()
    for options in ({"tty": {"rows": 5, "cols": 20}}, {"stdin": True}):
        cats = await box.start("cat; echo between; cat", **options)
        await cats.close_input()
        await see(cats, "between")
        await cats.close_input()
        assert (await cats.wait()).exit_code == 0
        await cats.close_input()


async def renews_what_it_takes_over():
    sandbar = Sandbar()
    old = await sandbar.create("job", ttl_s=3600)
    expires_at = (await old.update(ttl_s=600))["expires_at"]
    async with sandbar.temporary("job", ttl_s=3600) as box:
        assert box.uid == old.uid and (await box.info())["expires_at"] > expires_at


async def stays_patient_after_giving_up():
    async def pause(_):
        pauses.append(None)

    async def pauses_of(call):
        pauses.clear()
        with raises(sdk.UnavailableError):
            await call()
        return len(pauses)

    box, pauses = await Sandbar(reconnect_s=50).create(), []
    fault("kill")
    # Each pause takes a second of a clock of its own.
    clock = SimpleNamespace(monotonic=lambda: len(pauses))
    with patch.multiple(sys.modules[type(box._connection).__module__], sleep=pause, time=clock):
        assert [await pauses_of(call) for call in (box.info, box.info, box.delete, box.info)] == [50, 50, 3, 50]


async def stops_waiting_for_an_absent_server():
    sandbar = Sandbar(reconnect_s=3600, stall_s=3600)
    is_blocking = Sandbar is sdk.Sandbar
    with raises(KeyboardInterrupt if is_blocking else asyncio.CancelledError):
        async with sandbar.temporary() as box:
            sleeper = await box.start("sleep 600")
            fault("stall")
            with raises(TimeoutError):
                await sleeper.wait(0.05)
            fault("kill")
            with raises(TimeoutError):
                await sleeper.wait(0.05)
            if is_blocking:
                raise KeyboardInterrupt
            asyncio.current_task().cancel()
            await box.run("true")


async def reaches_a_long_socket_path():
    state = "é" * 60
    with raises(sdk.UnavailableError, lambda error: "start a server" in str(error)):
        await Sandbar(state=state, reconnect_s=0).api.health()
    os.symlink(os.environ["SANDBAR_STATE"], state)
    async with Sandbar(state=state) as sandbar:
        assert await every(sandbar.list()) == []
    with patch("sys.platform", "darwin"), raises(sdk.InvalidRequestError, lambda error: "too long" in str(error)):
        await sandbar.api.health()


async def decodes_to_the_end():
    box = await Sandbar().create()
    for printed, length in [(r"caf\351", 4), (r"\342\202a\340\200\303\251\360\237\230", 10)]:
        result = await box.run(f"printf '{printed}'")
        for options in ({}, {"follow": False}, {"follow": False, "stream": "stdout"}):
            chunks = await every(box.process(result.process["id"]).output(**options))
            assert "".join(chunk.text for chunk in chunks) == result.stdout
            assert sum(len(chunk.data) for chunk in chunks) == chunks[-1].offset + len(chunks[-1].data) == length

    running = await box.start(r"printf 'caf\303'; read -r _; printf '\251'", stdin=True)
    output = running.output()
    assert (await anext(output)).text == "caf"
    assert await text_of(running.output(follow=False)) == "caf"
    await running.close_input()
    assert await text_of(output) == "é"

    # Wherever the gap is, the bytes on its two sides would make a character.
    flood = await box.start(r"""python3 -c 'import os; os.write(1, b"\xc3" * 2000000 + b"\xa9" * 2000000)'""")
    await flood.wait()
    while not any(gap["from"] <= 2000000 <= gap["to"] for gap in (await flood.info())["gaps"]):
        await sleep(0.02)
    assert "é" not in await text_of(flood.output(on_gap=lambda gap: None))


async def refuses_what_it_cannot_send():
    box = await Sandbar().create()
    await box.files.write("file", Path("/proc/version"))
    Path("local").write_bytes(bytes(200000))
    with patch("os.path.getsize", return_value=250000), raises(sdk.InvalidRequestError):  # it has shrunk since
        await box.files.write("file", Path("local"))
    assert await box.files.read("file") == Path("/proc/version").read_bytes()

    lone = os.fsdecode(b"a\xff")
    for call in [
        lambda: box.files.write(lone, ""),
        lambda: box.files.write("file", lone),
        lambda: box.run(["echo", lone]),
        lambda: box.process(lone).info(),
        lambda: box.process("cat").write(lone),
        lambda: box.http(8000, lone),
    ]:
        with raises(sdk.InvalidRequestError):
            await call()


async def verifies_certificates():
    async with Sandbar() as sandbar, sandbar.temporary() as box:
        assert (await box.run("echo safe")).stdout == "safe\n"
    del os.environ["SANDBAR_CA"]
    with raises(sdk.SandbarError, lambda error: error.code == "untrusted"):
        await Sandbar().create()

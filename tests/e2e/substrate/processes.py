import os
import queue
import time
import unittest

from client import (EXITED, INT64_MAX, RUNNING, SIGKILL, SIGTERM, Case, collect, follow, rest, rpc,
                    run, start, wait_until)

PROCESSES = "/v1/sandboxes/box/processes"


def kill(process):
    rpc("SignalProcess", {"process_id": process, "signal": SIGKILL})
    return collect(follow(process))[2]


def snapshot(process, **fields):
    return collect(rpc("StreamProcessOutput", {"process_id": process, **fields}))


def write(process, data=b"", close=False):
    return rpc("WriteProcessInput", [{"process_id": process, "data": data, "close": close}])


class Starting(Case):
    def test_a_whole_run(self):
        command = ["sh", "-c", 'echo "$$ $PWD $A $1"; echo oops >&2; exit 3', "sh", "it's two"]
        before = time.time()
        started = rpc("StartProcess", {"command": command, "cwd": "/tmp", "env": {"A": "é"}})
        self.assertRegex(started.process_id, "^proc-[0-9a-f]{24}$")
        out, err, last = collect(follow(started.process_id))
        self.assertEqual((out.decode(), err), (f"{started.pid} /tmp é it's two\n", b"oops\n"))
        self.assertEqual((last.command, last.state, last.exit_code), (command, EXITED, 3))
        self.assertTrue(last.HasField("timed_out") and not last.timed_out)
        times = [each.seconds + each.nanos / 1e9 for each in (last.started_at, last.finished_at)]
        self.assertTrue(before - 0.01 <= times[0] <= times[1] <= time.time(), times)
        self.assertEqual(rpc("GetProcess", {"process_id": started.process_id}), last)

    def test_a_long_command_is_given_back_as_text(self):
        last = run("true " + "x" * 3000)[2]
        self.assertEqual(last.command[:2], ["sh", "-c"])
        self.assertTrue(last.command[2].startswith("sh -c 'true xxx"))

    def test_timeouts(self):
        last = run("sleep 1000", timeout={"nanos": 1})[2]
        self.assertEqual((last.exit_code, last.timed_out), (137, True))
        for timeout in {}, {"seconds": -1}, {"seconds": 315576000000}:
            self.assertEqual(run("sleep 0.02", timeout=timeout)[2].exit_code, 0)
        for timeout in {"nanos": 10**9}, {"seconds": 1, "nanos": -1}, {"seconds": INT64_MAX}:
            self.refused("INVALID_ARGUMENT", "timeout is invalid", "StartProcess",
                         {"command": ["true"], "timeout": timeout})

    def test_a_request_id_runs_once(self):
        process = start("echo ran >>runs", request_id="once")
        self.assertEqual(start("echo ran >>runs", request_id="once"), process)
        collect(follow(process))
        self.assertEqual(start("echo ran >>runs", request_id="once"), process)
        self.assertEqual(run("cat runs")[0], b"ran\n")
        self.refused("ALREADY_EXISTS", '"once"', "StartProcess",
                     {"command": ["true"], "request_id": "once"})

    def test_a_terminal(self):
        process = start("stty size; read line; stty size", tty={"rows": 30, "cols": 100})
        wait_until(lambda: b"30 100" in snapshot(process)[0])
        self.refused("INVALID_ARGUMENT", "rows", "ResizeProcess", {"process_id": process, "cols": 9})
        rpc("ResizeProcess", {"process_id": process, "rows": 10, "cols": 40})
        write(process, b"\n")
        self.assertEqual(collect(follow(process))[0], b"30 100\r\n\r\n10 40\r\n")
        self.refused("FAILED_PRECONDITION", "no terminal", "ResizeProcess",
                     {"process_id": start("true"), "rows": 10, "cols": 40})

    def test_what_cannot_start(self):
        self.refused("INVALID_ARGUMENT", "command cannot be empty", "StartProcess")
        self.refused("INVALID_ARGUMENT", "NUL", "StartProcess", {"command": ["true\0 more"]})
        for request in {"command": ["absent"]}, {"command": ["true"], "cwd": "absent"}:
            details = self.refused("INTERNAL", "absent", "StartProcess", request)
            self.assertTrue(details.startswith("starting process: "), details)

    def test_the_limit_on_processes(self):
        rpc("CreateEnvironment", {"id": "full"})
        for _ in range(int(os.environ["MAX_PROCESSES"])):
            start("sleep 1000", {"env": "full"})
        self.refused("RESOURCE_EXHAUSTED", "--max-processes", "StartProcess", {"command": ["true"]},
                     env="full")


class Output(Case):
    def test_offsets_count_in_each_stream(self):
        process = start("printf 0123; printf abcd >&2; read line; printf 4567; printf ef >&2",
                        stdin=True)
        wait_until(lambda: snapshot(process) == (b"0123", b"abcd", None))
        self.assertEqual(snapshot(process, stdout_offset=1, stderr_offset=9), (b"123", b"", None))
        ahead = follow(process, stdout_offset=6, stderr_offset=3)
        self.assertEqual(next(ahead).stderr, b"d")
        waiting = follow(process, stdout_offset=INT64_MAX, stderr_offset=INT64_MAX)
        write(process, b"\n")
        out, err, last = collect(ahead)
        self.assertEqual((out, err, last.state), (b"67", b"ef", EXITED))
        self.assertEqual(collect(waiting), (b"", b"", last))
        for follows in False, True:
            self.assertEqual(snapshot(process, follow=follows, stdout_offset=7, stderr_offset=7),
                             (b"7", b"", last))
            self.assertEqual(snapshot(process, follow=follows, stdout_offset=INT64_MAX,
                                      stderr_offset=INT64_MAX), (b"", b"", last))
        for name in "stdout_offset", "stderr_offset":
            self.refused("INVALID_ARGUMENT", "offsets cannot be negative", "StreamProcessOutput",
                         {"process_id": process, name: -1})

    def test_a_deadline_or_a_cancel_ends_only_the_call(self):
        process = start("echo here; sleep 1000")
        self.refused("DEADLINE_EXCEEDED", "", "StreamProcessOutput",
                     {"process_id": process, "follow": True}, timeout=0.1)
        reading = follow(process)
        self.assertEqual(next(reading).stdout, b"here\n")
        self.assertTrue(reading.cancel())
        running = rpc("GetProcess", {"process_id": process})
        self.assertEqual((running.state, running.HasField("finished_at")), (RUNNING, False))
        self.assertEqual(kill(process).exit_code, 137)

    def test_what_a_child_writes_just_after_the_exit(self):
        run("mkfifo gate")
        process = start("(read line <gate; echo late; echo also >&2) & echo early")
        wait_until(lambda: snapshot(process)[2])
        reading = follow(process)
        self.assertEqual(next(reading).stdout, b"early\n")
        start("echo >gate")
        self.assertEqual(collect(reading)[:2], (b"late\n", b"also\n"))

    def test_many_open_calls_hold_up_no_other(self):
        silent = start("sleep 1000")
        flood = start("head -c 20M /dev/zero")
        wait_until(lambda: rpc("GetProcess", {"process_id": flood}).state == EXITED)
        calls = [follow(silent) for _ in range(300)] + [follow(flood) for _ in range(150)]
        for call in calls[300:]:
            next(call)
        for _ in range(20):
            rpc("GetProcess", {"process_id": silent})
        kill(silent)
        for call in calls:
            call.cancel()

    def test_a_background_child_does_not_keep_the_process_running(self):
        out, _, last = run("sleep 1000 & echo left", stdin=True)
        self.assertEqual((out, last.exit_code), (b"left\n", 0))
        self.refused("FAILED_PRECONDITION", f'process "{last.process_id}" has exited',
                     "WriteProcessInput", [{"process_id": last.process_id, "data": b"late"}])
        kill(last.process_id)

    def test_other_protocols_read_it_and_the_reverse(self):
        def tool(name, /, **arguments):
            call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call",
                    "params": {"name": name, "arguments": arguments}}
            return rest("POST", "/v1/sandboxes/box/mcp", call)["result"]["content"][0]["text"]

        process = run("echo from grpc; exit 5")[2].process_id
        self.assertEqual(rest("GET", f"{PROCESSES}/{process}/output"), b"from grpc\n")
        self.assertEqual(rest("GET", f"{PROCESSES}/{process}")["exit_code"], 5)
        self.assertIn("from grpc\n", tool("read_output", process=process))

        rest("POST", PROCESSES, {"id": "by-rest", "command": "cat; exit 6", "stdin": True})
        write("by-rest", b"to rest", close=True)
        out, _, last = collect(follow("by-rest"))
        self.assertEqual((out, last.command, last.exit_code),
                         (b"to rest", ["sh", "-c", "cat; exit 6"], 6))
        tool("shell", name="by-mcp", command="echo from mcp; exit 7")
        out, _, last = collect(follow("by-mcp"))
        self.assertEqual((out, last.exit_code), (b"from mcp\n", 7))


class Control(Case):
    def test_input_arrives_as_it_is_sent(self):
        process = start("cat", stdin=True)
        messages = queue.Queue()
        writing = rpc("WriteProcessInput", iter(messages.get, None), future=True)
        reading = follow(process)
        messages.put({"process_id": process, "data": b"one"})
        self.assertEqual(next(reading).stdout, b"one")
        rpc("SuspendEnvironment", {"id": "box"})
        messages.put({"process_id": "ignored", "data": b"two"})
        self.assertEqual(next(reading).stdout, b"two")
        messages.put(None)
        self.assertEqual(writing.result().bytes_written, 6)

        large = os.urandom(3 << 20)
        self.assertEqual(write(process, large, close=True).bytes_written, len(large))
        self.assertTrue(collect(reading)[0] == large)
        write(process, close=True)
        self.refused("FAILED_PRECONDITION", f'process "{process}" has exited', "WriteProcessInput",
                     [{"process_id": process, "data": b"late"}])

    def test_input_that_has_nowhere_to_go(self):
        process = start("cat; sleep 1000", stdin=True)
        write(process, close=True)
        self.refused("FAILED_PRECONDITION", f'stdin of process "{process}" is closed',
                     "WriteProcessInput", [{"process_id": process, "close": True}, {"data": b"x"}])
        kill(process)
        process = run("cat")[2].process_id
        self.refused("FAILED_PRECONDITION", f'process "{process}" was started without stdin',
                     "WriteProcessInput", [{"process_id": process, "data": b"x"}])
        for messages in [], [{"data": b"x"}]:
            self.refused("INVALID_ARGUMENT", "process_id is required on the first message",
                         "WriteProcessInput", messages)

    def test_signals(self):
        process = start("trap 'echo caught' USR1; echo ready; while :; do sleep 0.02; done")
        reading = follow(process, stderr_offset=INT64_MAX)
        self.assertEqual(next(reading).stdout, b"ready\n")
        for signal, name in (0, "SIGNAL_UNSPECIFIED"), (16, "16"), (-4, "-4"):
            self.refused("INVALID_ARGUMENT", f"unsupported signal {name}", "SignalProcess",
                         {"process_id": process, "signal": signal})
        self.assertEqual(rpc("SignalProcess", {"process_id": process, "signal": 10}).state, RUNNING)
        self.assertEqual(next(reading).stdout, b"caught\n")
        rpc("SignalProcess", {"process_id": process, "signal": SIGTERM})
        self.assertEqual(collect(reading)[2].exit_code, 128 + SIGTERM)
        wait_until(lambda: not rest("GET", f"{PROCESSES}/{process}")["active"])
        self.refused("FAILED_PRECONDITION", f'process "{process}" has exited', "SignalProcess",
                     {"process_id": process, "signal": SIGKILL})

    def test_what_is_not_there(self):
        for name, fields in {"GetProcess": {}, "StreamProcessOutput": {}, "ResizeProcess": {},
                             "SignalProcess": {"signal": SIGTERM}}.items():
            self.refused("INVALID_ARGUMENT", "process_id cannot be empty", name, fields)
            self.refused("INVALID_ARGUMENT", "x-env-id header is required", name, fields, env=None)
            self.refused("NOT_FOUND", 'environment "absent"', name, fields, env="absent")
            for process in "absent", "not an id":
                self.refused("NOT_FOUND", f'process "{process}" not found', name,
                             {"process_id": process, **fields})
        self.refused("NOT_FOUND", 'process "x" not found', "WriteProcessInput", [{"process_id": "x"}])


unittest.main()

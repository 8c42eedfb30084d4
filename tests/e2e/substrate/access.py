import queue
import re
import unittest

import grpc

from client import (METHODS, PACKAGE, RUNNING, SIGKILL, Case, channel, follow, metadata, read_file,
                    rest, rpc, start, wait_until)

PROCESS = start("echo here; exec cat", stdin=True, tty={})
rpc("WriteFile", [{"path": "file", "chunk": b"mine"}])
READS = {
    "GetEnvironment": {"id": "box"},
    "GetProcess": {"process_id": PROCESS},
    "StreamProcessOutput": {"process_id": PROCESS},
    "ReadFile": {"path": "file"},
}
CHANGES = {
    "SuspendEnvironment": {"id": "box"},
    "DeleteEnvironment": {"id": "box"},
    "StartProcess": {"command": ["rm", "file"]},
    "WriteProcessInput": [{"process_id": PROCESS, "close": True}],
    "SignalProcess": {"process_id": PROCESS, "signal": SIGKILL},
    "ResizeProcess": {"process_id": PROCESS, "rows": 1, "cols": 1},
    "WriteFile": [{"path": "file", "chunk": b"theirs"}],
}
OTHERS = {"CreateEnvironment": {"id": "new"}, "ListEnvironments": {}}


def issue(role, tenant="default", **fields):
    return rest("POST", "/v1/tokens", {"tenant": tenant, "role": role, **fields})


def listed(token):
    return [each.id for each in rpc("ListEnvironments", token=token).environments]


def failed_logins():
    return int(re.search(rb"^sandbar_failed_logins_total (\d+)", rest("GET", "/metrics"), re.M)[1])


def events(kind):
    return rest("GET", f"/v1/events?type={kind}")["items"]


class Access(Case):
    def tearDown(self):
        self.assertEqual(rpc("GetProcess", {"process_id": PROCESS}).state, RUNNING)
        self.assertEqual(read_file("file"), b"mine")

    def test_no_token_or_a_wrong_one(self):
        everything = READS | CHANGES | OTHERS
        self.assertEqual(set(everything),
                         {name for name, (service, _) in METHODS.items() if PACKAGE in service})
        everything["Watch"] = {}
        before = failed_logins()
        for name, request in everything.items():
            self.refused("UNAUTHENTICATED", "Bearer", name, request, token=None)
            self.refused("UNAUTHENTICATED", "not valid", name, request, token="wrong")
        self.assertEqual(failed_logins() - before, 2 * len(everything))
        wait_until(lambda: rest("GET", "/v1/events?host=true&type=login.failed")["items"])
        for version in "v1", "v1alpha":
            ask = channel.stream_stream(
                f"/grpc.reflection.{version}.ServerReflection/ServerReflectionInfo")
            self.assertEqual(ask(iter([]), metadata=metadata(token=None)).code(),
                             grpc.StatusCode.UNAUTHENTICATED)

    def test_a_viewer(self):
        token = issue("viewer")["token"]
        for name, request in READS.items():
            reply = rpc(name, request, token=token)
            if METHODS[name][1].server_streaming:
                list(reply)
        self.assertIn("box", listed(token))
        for name, request in [*CHANGES.items(), ("CreateEnvironment", {"id": "new"}),
                              ("ReadFile", {"path": "new", "mode": 0o600})]:
            self.refused("PERMISSION_DENIED", "viewer", name, request, token=token)
        wait_until(lambda: events("access.denied"))

    def test_another_tenant(self):
        token = issue("admin", "other")["token"]
        for name, request in (READS | CHANGES).items():
            self.refused("NOT_FOUND", 'environment "box"', name, request, token=token)
        self.assertEqual(listed(token), [])
        rpc("CreateEnvironment", {"id": "box"}, token=token)
        self.refused("NOT_FOUND", 'file "file"', "ReadFile", {"path": "file"}, token=token)

    def test_another_sandboxes_token(self):
        rpc("CreateEnvironment", {"id": "own"})
        issued = issue("user", sandbox="own")
        token = issued["token"]
        for name, request in (READS | CHANGES).items():
            self.refused("NOT_FOUND", 'environment "box"', name, request, token=token)
        self.refused("PERMISSION_DENIED", "limited", "CreateEnvironment", {"id": "new"}, token=token)
        self.assertEqual(listed(token), ["own"])
        process = start("true", {"env": "own", "token": token})
        self.assertEqual([event["token"] for event in events("process.started")
                          if event["payload"]["process"] == process], [issued["id"]])

    def test_revoking_ends_open_calls(self):
        issued = issue("user")
        token = issued["token"]
        messages = queue.Queue()
        self.addCleanup(messages.put, None)
        messages.put({"process_id": PROCESS, "data": b"typed\n"})
        writing = rpc("WriteProcessInput", iter(messages.get, None), future=True, token=token)
        reading, watching = follow(PROCESS, {"token": token}), rpc("Watch", token=token)
        next(watching)
        seen = b""
        while b"typed" not in seen:
            seen += next(reading).stdout
        rest("DELETE", f"/v1/tokens/{issued['id']}")
        for finish in writing.result, lambda: list(reading), lambda: list(watching):
            with self.assertRaises(grpc.RpcError) as caught:
                finish()
            self.assertEqual(caught.exception.code(), grpc.StatusCode.UNAUTHENTICATED)

    def test_a_call_counts_once_against_the_rate(self):
        rest("PUT", "/v1/tenants/slow", {"rate": {"requests_per_s": 0.01, "burst": 3}})
        where = {"token": issue("user", "slow")["token"]}
        rpc("CreateEnvironment", {"id": "box"}, **where)
        process = start("sleep 1000", where)
        rpc("GetProcess", {"process_id": process}, **where)
        self.refused("RESOURCE_EXHAUSTED", "rate", "GetProcess", {"process_id": process}, **where)
        rpc("SignalProcess", {"process_id": process, "signal": SIGKILL}, **where)


unittest.main()

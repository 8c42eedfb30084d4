import os
import unittest

from client import EXITED, INT64_MAX, RUNNING, Case, collect, follow, rest, rpc, run, start, wait_until

STATUS_RUNNING, STATUS_SUSPENDED, STATUS_CRASHED = 2, 4, 7


def create(name, **fields):
    return rpc("CreateEnvironment", {"id": name, **fields}).environment


def status(name):
    return rpc("GetEnvironment", {"id": name}).environment.status


def listed(**fields):
    reply = rpc("ListEnvironments", fields)
    return [environment.id for environment in reply.environments], reply.next_page_token


class Environments(Case):
    def test_an_environment_is_the_sandbox_of_that_id(self):
        made = create("one", template={"name": "default-template"})
        self.assertEqual((made.id, made.atespace, made.template.name, made.status),
                         ("one", "ate-env", "default-template", STATUS_RUNNING))
        self.assertEqual(rpc("GetEnvironment", {"id": "one"}).environment, made)
        self.assertEqual(rest("GET", "/v1/sandboxes/one")["template"], "default")
        self.refused("ALREADY_EXISTS", "one", "CreateEnvironment", {"id": "one"})
        rpc("DeleteEnvironment", {"id": "one", "atespace": "ate-env"})
        for method in "GetEnvironment", "SuspendEnvironment", "DeleteEnvironment":
            self.refused("NOT_FOUND", 'environment "one" not found', method, {"id": "one"})

        rest("POST", "/v1/sandboxes", {"id": "Made_by.REST", "env": {"A": "b"}})
        self.assertEqual(run("echo $A", {"env": "Made_by.REST"})[0], b"b\n")

    def test_templates(self):
        rest("PUT", "/v1/templates/mine", {"backend": "bubblewrap", "env": {"FROM": "mine"}})
        made = create("two", template={"name": "mine", "atespace": "shop"})
        self.assertEqual((made.atespace, made.template.name), ("shop", "mine"))
        self.assertEqual(run("echo $FROM", {"env": "two", "atespace": "shop"})[0], b"mine\n")
        self.refused("ALREADY_EXISTS", "two", "CreateEnvironment", {"id": "two", "atespace": "shop"})
        self.refused("NOT_FOUND", "absent", "CreateEnvironment",
                     {"id": "three", "template": {"name": "absent"}})

    def test_atespaces_keep_equal_ids_apart(self):
        long = "x" * 63
        places = [("box", "red"), (long, "red"), ("box", long), ("last", "red")]
        for name, atespace in places:
            made = create(name, atespace=atespace)
            self.assertEqual((made.id, made.atespace), (name, atespace))
            run(f"echo {name} {atespace} >>mark", {"env": name, "atespace": atespace})
        for name, atespace in places:
            self.assertEqual(run("cat mark", {"env": name, "atespace": atespace})[0].split(),
                             [name.encode(), atespace.encode()])
        self.assertEqual(rest("GET", "/v1/sandboxes/red..box/files?path=mark"), b"box red\n")
        self.refused("NOT_FOUND", '"blue"', "GetEnvironment", {"id": "box", "atespace": "blue"})

        self.assertEqual(listed(atespace=long), (["box"], ""))
        first, token = listed(atespace="red", page_size=2)
        self.assertEqual(first, ["box", long])
        self.assertEqual(listed(atespace="red", page_token=token), (["last"], ""))
        rpc("SuspendEnvironment", {"id": long, "atespace": "red"})
        self.assertEqual(listed(atespace="red", statuses=[STATUS_SUSPENDED])[0], [long])
        self.assertIn("box", listed()[0])
        self.assertNotIn("last", " ".join(listed()[0]))

    def test_calls_wake_a_suspended_environment(self):
        process = start("until [ -e go ]; do sleep 0.02; done; echo woke")
        wakers = [
            lambda: self.assertEqual(rpc("GetProcess", {"process_id": process}).state, RUNNING),
            lambda: rpc("WriteFile", [{"path": "other"}]),
            lambda: run("true"),
            lambda: collect(rpc("StreamProcessOutput", {"process_id": process})),
        ]
        for wake in wakers:
            rpc("SuspendEnvironment", {"id": "box"})
            self.assertEqual(status("box"), STATUS_SUSPENDED)
            wake()
            self.assertEqual(status("box"), STATUS_RUNNING)
        rpc("WriteFile", [{"path": "go"}])
        self.assertEqual(collect(follow(process))[0], b"woke\n")

    def test_a_lost_process_ends_its_waiters(self):
        create("lossy")
        where = {"env": "lossy"}
        process = start("sleep 1000", where)
        waiting = follow(process, where, stdout_offset=INT64_MAX, stderr_offset=INT64_MAX)
        rest("POST", "/v1/sandboxes/lossy/suspend", {"mode": "disk"})
        last = collect(waiting)[2]
        self.assertEqual((last.state, last.exit_code), (EXITED, -1))

    def test_a_wake_that_fails(self):
        shared = os.path.abspath("shared")
        os.mkdir(shared)
        rest("POST", "/v1/sandboxes", {"id": "frail", "mounts": [
            {"source": shared, "target": "/mnt/shared", "read_only": True}]})
        rest("POST", "/v1/sandboxes/frail/suspend", {"mode": "disk"})
        os.rmdir(shared)
        for name, request in {"ReadFile": {"path": "x"}, "WriteFile": [{"path": "x"}] * 1000,
                              "StartProcess": {"command": ["true"]}}.items():
            self.refused("FAILED_PRECONDITION", "crashed while waking", name, request, env="frail")
        wait_until(lambda: status("frail") == STATUS_CRASHED)

    def test_expiry_keeps_the_output(self):
        create("brief")
        where = {"env": "brief"}
        process = run("echo kept", where)[2].process_id
        rest("PATCH", "/v1/sandboxes/brief", {"ttl_s": 1})
        wait_until(lambda: status("brief") == STATUS_CRASHED)
        self.refused("FAILED_PRECONDITION", "expired", "StartProcess", {"command": ["true"]}, **where)
        self.assertEqual(collect(follow(process, where))[0], b"kept\n")

    def test_bad_arguments(self):
        for verb in "Create", "Get", "Suspend", "Delete":
            self.refused("INVALID_ARGUMENT", "id is required", verb + "Environment")
        for request in {"id": "Big"}, {"id": "a-"}, {"id": "x" * 64}, {"id": "a", "atespace": "b.c"}:
            self.refused("INVALID_ARGUMENT", "DNS labels", "CreateEnvironment", request)
        self.refused("NOT_FOUND", '"../é%"', "GetEnvironment", {"id": "../é%"})
        self.refused("INVALID_ARGUMENT", "page_size", "ListEnvironments", {"page_size": -1})
        self.refused("INVALID_ARGUMENT", "cursor", "ListEnvironments", {"page_token": "x"})


unittest.main()

"""Each of these needs something of the C test that runs it, by name."""
import hashlib
import os
import re
import unittest

import grpc

from client import Case, collect, follow, rest, rpc, start, wait_until

PROCESSES = "/v1/sandboxes/box/processes"


class Durability(Case):
    def test_backlog(self):
        process = start("head -c 100000000 /dev/urandom >data; sha256sum data >&2; cat data")
        rest("GET", f"{PROCESSES}/{process}?wait_ms=200000")
        stalled = follow(process)
        next(stalled)
        out, err, last = collect(follow(process))
        self.assertEqual((len(out), last.exit_code), (100_000_000, 0))
        self.assertEqual(hashlib.sha256(out).hexdigest().encode(), err.split()[0])
        self.assertTrue(stalled.cancel())

    def test_resuming(self):
        script = ("echo ran >>runs; seq 1 50000; seq 1 9 >&2; until [ -e gate ]; do sleep 0.02; done;"
                  "seq 50001 100000; seq 10 20 >&2; touch finished; exit 7")
        process = start(script, request_id="build")
        seen = {"stdout": b"", "stderr": b""}
        with self.assertRaises(grpc.RpcError) as caught:
            for message in follow(process):
                seen["stdout"] += message.stdout
                seen["stderr"] += message.stderr
                if seen["stdout"].endswith(b"\n50000\n") and seen["stderr"].endswith(b"9\n"):
                    print("kill the server", flush=True)
        self.assertEqual(caught.exception.code(), grpc.StatusCode.UNAVAILABLE)

        again = {"wait": True}
        out, err, last = collect(follow(process, again, stdout_offset=len(seen["stdout"]),
                                        stderr_offset=len(seen["stderr"])))
        for whole, count in (seen["stdout"] + out, 100000), (seen["stderr"] + err, 20):
            self.assertTrue(whole == b"".join(b"%d\n" % n for n in range(1, count + 1)))
        self.assertEqual(last.exit_code, 7)
        self.assertEqual(start(script, request_id="build"), process)
        self.assertEqual(rest("GET", "/v1/sandboxes/box/files?path=runs"), b"ran\n")

    def test_a_gap(self):
        data = os.urandom(3 << 20)
        rpc("WriteFile", [{"path": "data", "chunk": data}])
        process = start("printf short >&2; cat data")

        def is_trimmed():
            found = rest("GET", f"{PROCESSES}/{process}")
            dropped = sum(gap["to"] - gap["from"] for gap in found["gaps"])
            return not found["output_open"] and found["output_bytes"] - dropped <= 1152 << 10

        wait_until(is_trimmed)
        details = self.refused("DATA_LOSS", "retention", "StreamProcessOutput", {"process_id": process})
        offset = int(re.search(r"continue with stdout_offset (\d+)", details)[1])
        out, err, last = collect(follow(process, stdout_offset=offset))
        self.assertTrue(out and out == data[offset:])
        self.assertEqual((err, last.exit_code), (b"short", 0))


unittest.main()

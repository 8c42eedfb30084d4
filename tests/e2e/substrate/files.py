import os
import threading
import unittest

from client import Case, read_file, rest, rpc, run


def write(path, data, **fields):
    return rpc("WriteFile", [{"path": path, "chunk": data, **fields}]).bytes_written


def stat(path, form):
    return run(f"stat -c {form} {path}")[0].decode().strip()


class Files(Case):
    def test_a_large_file_goes_both_ways(self):
        data = os.urandom(12 << 20)
        cuts = [*range(0, 9 << 20, 65536), len(data)]
        messages = [{"chunk": data[start:end]} for start, end in zip(cuts, cuts[1:])]
        reply = rpc("WriteFile", [{"path": "new/deep/large"}, {"path": "ignored"}, *messages])
        self.assertEqual(reply.bytes_written, len(data))
        chunks = [reply.chunk for reply in rpc("ReadFile", {"path": "/workspace/new/deep/large"})]
        self.assertTrue(b"".join(chunks) == data)
        self.assertTrue(all(0 < len(chunk) <= 65536 for chunk in chunks))
        self.assertEqual([stat(path, "%a") for path in ("new/deep", "new/deep/large")], ["755", "644"])

    def test_a_mode_is_for_a_new_file(self):
        write("script", b"first", mode=0o750)
        write("script", b"2nd", mode=0o600)
        self.assertEqual((read_file("script"), stat("script", "%a")), (b"2nd", "750"))
        self.assertEqual(read_file("script", mode=0o600), b"2nd")
        self.assertEqual(list(rpc("ReadFile", {"path": "made/by-reading", "mode": 0o600})), [])
        self.assertEqual(stat("made/by-reading", "%a,%s"), "600,0")

    def test_seeking_overwrites_in_place(self):
        write("seek", b"0123456789")
        inode = stat("seek", "%i")
        self.assertEqual(write("seek", b"ab", seek_offset=2), 2)
        write("seek", b"z", seek_offset=12)
        write("seek", b"", seek_offset=100)
        self.assertEqual((read_file("seek"), stat("seek", "%i")), (b"01ab456789\0\0z", inode))
        write("sparse", b"end", seek_offset=3)
        self.assertEqual(read_file("sparse"), b"\0\0\0end")
        write("seek", b"")
        self.assertEqual(read_file("seek"), b"")

    def test_a_cancelled_upload_leaves_the_old_file(self):
        write("kept", b"old")
        sent, cancelled = threading.Event(), threading.Event()

        def messages():
            yield from [{"path": "kept", "chunk": bytes(1 << 20)}] * 8
            sent.set()
            cancelled.wait()

        upload = rpc("WriteFile", messages(), future=True)
        sent.wait()
        self.assertTrue(upload.cancel())
        cancelled.set()
        rpc("SuspendEnvironment", {"id": "box"})
        self.assertEqual(read_file("kept"), b"old")

    def test_paths(self):
        for path in "..", "../etc/passwd", "a/../../workspace2/x", "../../../../tmp/x":
            denial = f'access denied: path "{path}" is outside sandbox root directory "/workspace"'
            self.refused("PERMISSION_DENIED", denial, "ReadFile", {"path": path})
            self.refused("PERMISSION_DENIED", denial, "WriteFile", [{"path": path}])
        write("absent/.././/..é \ufffd41", b"odd")
        self.assertEqual(read_file("../workspace/..é \ufffd41"), b"odd")
        self.assertEqual(run("cat '..é \ufffd41'")[0], b"odd")
        write("/tmp/outside", b"absolute")
        self.assertEqual(rest("GET", "/v1/sandboxes/box/files?path=/tmp/outside"), b"absolute")

    def test_refusals(self):
        self.refused("NOT_FOUND", 'file "absent" not found', "ReadFile", {"path": "absent"})
        self.refused("INVALID_ARGUMENT", "file path cannot be empty", "ReadFile")
        self.refused("INVALID_ARGUMENT", "file path cannot be empty", "WriteFile", [{"chunk": b"x"}])
        self.refused("INVALID_ARGUMENT", "no file data received", "WriteFile", [])
        self.refused("INVALID_ARGUMENT", "seek_offset cannot be negative", "WriteFile",
                     [{"path": "x", "seek_offset": -1}])
        self.refused("INVALID_ARGUMENT", "x-env-id", "WriteFile", [{"path": "x"}], env=None)
        self.refused("NOT_FOUND", "environment", "ReadFile", {"path": "x"}, env="absent")
        self.refused("PERMISSION_DENIED", "/usr/x", "WriteFile",
                     [{"path": "/usr/x", "chunk": bytes(1 << 20)}] * 8)
        self.refused("INTERNAL", "directory", "ReadFile", {"path": "."})
        self.refused("INTERNAL", "directory", "WriteFile", [{"path": "/tmp"}])
        self.refused("RESOURCE_EXHAUSTED", "over the limit", "WriteFile",
                     [{"path": "x", "chunk": bytes(4 << 20)}])


unittest.main()

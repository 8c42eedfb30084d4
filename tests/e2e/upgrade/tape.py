"""Recording requests, replies and the link's frames in the order in which they happen. tape.h has the format."""

import contextlib
import gzip
import http.client
import json
import os
import socket
import struct
import threading
import time

HEADER = struct.Struct(">IBI")


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)


def without(value, is_left_out):
    if isinstance(value, dict):
        return {name: without(member, is_left_out) for name, member in value.items() if not is_left_out(name)}
    return [without(item, is_left_out) for item in value] if isinstance(value, list) else value


class Client:
    def __init__(self, state):
        self.state = state

    def send(self, method, path, body, headers):
        connection = http.client.HTTPConnection((self.state / "url").read_text().strip().removeprefix("http://"))
        token = (self.state / "token").read_text().strip()
        connection.request(method, path, body, {"Authorization": f"Bearer {token}", **headers})
        return connection

    def exchange(self, method, path, body, headers):
        connection = self.send(method, path, body, headers)
        reply = connection.getresponse()
        content = reply.read()
        connection.close()
        is_json = content and "application/json" in reply.getheader("Content-Type", "")
        return reply.status, json.loads(content) if is_json else content

    def __call__(self, method, path, body=None, headers=None, refusal=None):
        """`body` is bytes or JSON. The request must succeed, or else have the status `refusal`."""
        if isinstance(body, dict):
            body, headers = json.dumps(body).encode(), {"Content-Type": "application/json", **(headers or {})}
        status, content = self.exchange(method, path, body, headers or {})
        assert status == refusal if refusal else status < 300, (method, path, status, content)
        return content


class Tape(Client):
    """A client that records, without the members of replies that may differ when it is played."""

    def __init__(self, state, is_left_out):
        super().__init__(state)
        self.is_left_out = is_left_out
        self.entries = []
        self.unrecorded = Client(state)

    def exchange(self, method, path, body, headers):
        request = {"request": f"{method} {path}", "headers": [f"{name}: {value}" for name, value in headers.items()]}
        self.entries.append(request | ({"bytes": body.hex()} if body else {}))
        status, content = super().exchange(method, path, body, headers)
        kept = {"bytes": content.hex()} if isinstance(content, bytes) else {"json": without(content, self.is_left_out)}
        self.entries.append({"reply": status} | kept)
        return status, content

    def leave_after_head(self, path):
        self.entries.append({"visit": path})
        connection = self.send("GET", path, None, {})
        with connection.getresponse() as reply:
            assert reply.status == 200
            self.entries.append({"leave": True})
        connection.close()

    def frames(self, sender):
        """Each as its type, channel and payload."""
        frames = (bytes.fromhex(entry["bytes"]) for entry in list(self.entries) if entry.get("frame") == sender)
        return [(*HEADER.unpack_from(frame)[1:], frame[HEADER.size :]) for frame in frames]

    def content(self):
        return "".join(json.dumps(entry) + "\n" for entry in self.entries).encode()

    def save(self, path):
        path.write_bytes(gzip.compress(self.content(), mtime=0))


class Tap:
    """Stands between the server and a guest. Make it while no server runs."""

    def __init__(self, link, tape):
        self.tape = tape
        # Given the type and payload of a frame from the guest, whether all after it is lost with the connection.
        self.is_last = lambda kind, payload: False
        self.link = link
        self.guest_path = f"{link}.guest"
        os.rename(link, self.guest_path)
        self.listener = socket.create_server(str(link), family=socket.AF_UNIX)
        threading.Thread(target=self.serve, daemon=True).start()

    def remove(self):
        os.rename(self.guest_path, self.link)

    def serve(self):
        while True:
            server, _ = self.listener.accept()
            guest = socket.socket(socket.AF_UNIX)
            guest.connect(self.guest_path)
            self.tape.entries.append({"connection": True})
            for direction in (("server", server, guest), ("guest", guest, server)):
                threading.Thread(target=self.carry, args=(self.tape, *direction), daemon=True).start()

    def carry(self, tape, sender, source, sink):
        reader = source.makefile("rb")
        is_passing = True
        with contextlib.suppress(OSError):
            while len(header := reader.read(HEADER.size)) == HEADER.size:
                length, kind, _ = HEADER.unpack(header)
                payload = reader.read(length)
                tape.entries.append({"frame": sender, "bytes": (header + payload).hex()})
                if is_passing:
                    sink.sendall(header + payload)
                    is_passing = sender == "server" or not self.is_last(kind, payload)
        with contextlib.suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)

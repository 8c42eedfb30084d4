"""Checks an exported trail by docs/audit.md alone, and prints its head."""

import hashlib
import json
import sys

CHAINED = "prev seq time tenant type sandbox sandbox_uid role token digest".split()


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def verify(lines: list[bytes]) -> str:
    first = json.loads(lines[0])
    seq, head = first["seq"] - 1, first["prev"]
    start_is_explained = seq == 0 and head == "0" * 64
    start = {"through": seq, "hash": head}
    unexplained = set()
    for line in lines:
        event = json.loads(line)
        assert (event["seq"], event["prev"]) == (seq + 1, head), f"event {seq + 1} is missing"
        seq = event["seq"]
        head = sha256("".join(f"{event[name] or ''}\n" for name in CHAINED).encode())
        assert head == event["hash"], f"event {seq} was changed"
        if event["payload"] is None:
            unexplained.add(event["sandbox_uid"])
            continue
        payload = line.split(b',"payload":', 1)[1].removesuffix(b"}")
        assert len(event["salt"]) == 32, f"salt {seq}"
        assert sha256(event["salt"].encode() + payload) == event["digest"], f"payload {seq}"
        if event["type"] == "sandbox.purged":
            unexplained.discard(event["sandbox_uid"])
        if event["type"] == "audit.trimmed":
            start_is_explained |= start.items() <= event["payload"].items()
    assert start_is_explained and not unexplained, "something is missing"
    return head


with open(sys.argv[1], "rb") as file:
    print(verify(file.read().splitlines()))

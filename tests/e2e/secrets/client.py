"""Runs in the sandbox, for what curl will not do: client.py MODE [ARGUMENT...], to $TARGET."""

import http.client
import os
import socket
import ssl
import sys

TARGET = os.environ["TARGET"]
ADDRESS = TARGET.split(":")[0]


def connect(name=ADDRESS):
    tunnel = socket.create_connection(("127.0.0.1", 3128))
    tunnel.sendall(f"CONNECT {TARGET} HTTP/1.1\r\n\r\n".encode())
    assert b" 200 " in tunnel.recv(4096)
    context = ssl.create_default_context()
    context.verify_flags |= ssl.VERIFY_X509_STRICT
    context.check_hostname = name == ADDRESS
    return context.wrap_socket(tunnel, server_hostname=name)


def raw(text, name=ADDRESS):
    """Sends the text, and prints all that comes back."""
    stream = connect(name)
    stream.sendall(text.encode())
    print(stream.makefile("rb").read().decode())


def keep():
    """Asks for each path in the input, on one connection."""
    stream = connect()
    for line in sys.stdin:
        stream.sendall(f"GET {line.strip()} HTTP/1.1\r\nHost: {TARGET}\r\n\r\n".encode())
        reply = http.client.HTTPResponse(stream)
        reply.begin()
        print(line.strip(), reply.status, reply.read().decode(), flush=True)


def websocket():
    stream = connect()
    stream.sendall(
        b"GET /echo/socket HTTP/1.1\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
        b"Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\nSec-WebSocket-Version: 13\r\n\r\n"
    )
    reader = stream.makefile("rb")
    assert b" 101 " in reader.readline()
    while reader.readline() != b"\r\n":
        pass
    stream.sendall(b"\x81\x83\0\0\0\0hi ")
    first = 0
    while not first & 0x80:
        first, size = reader.read(2)
        print(reader.read(size).decode(), end="")


{"raw": raw, "keep": keep, "websocket": websocket}[sys.argv[1]](*sys.argv[2:])

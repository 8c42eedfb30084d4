"""usage: gate.py CLUSTER_DIRECTORY

Stands in front of the test cluster's API server, under /prefix. Prints its port, and then each
request that it refuses. Files in the working directory steer it:

  token   the only one that it accepts
  deaf    nothing more is passed on from watches and execs, which stay open
  expire  those watches end with a 410
"""
import asyncio
import json
import os
import ssl
import sys
import time

cluster = sys.argv[1]
front = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
front.load_cert_chain(cluster + "api.crt", cluster + "api.key")
back = ssl.create_default_context(cafile=cluster + "ca.crt")
back.load_cert_chain(cluster + "admin.crt", cluster + "admin.key")
back.verify_flags = ssl.VERIFY_DEFAULT
refused_at = {}


def refusal(head, kind):
    with open("token") as token:
        if f"Authorization: Bearer {token.read().strip()}\r\n" not in head:
            return 401
    if kind in ("POST pods", "GET watch", "GET exec") and kind not in refused_at:
        refused_at[kind] = time.monotonic()
        return 429
    if kind in ("POST pods", "GET watch") and time.monotonic() - refused_at[kind] < 1:
        print("too soon", flush=True)
    return None


async def copy(reader, writer, may_go_deaf=False):
    while data := await reader.read(65536):
        if may_go_deaf and os.path.exists("deaf"):
            return True
        writer.write(data)
        await writer.drain()
    return False


async def serve(reader, writer):
    head = (await reader.readuntil(b"\r\n\r\n")).decode()
    method, target, _ = head.split(" ", 2)
    last = "watch" if "watch=true" in target else target.split("?")[0].split("/")[-1]
    if status := refusal(head, f"{method} {last}"):
        print(status, method, last, flush=True)
        writer.write(f"HTTP/1.1 {status} No\r\nRetry-After: 1\r\nContent-Length: 0\r\n\r\n".encode())
        await reader.read()
        return
    api_reader, api_writer = await asyncio.open_connection("127.0.0.1", 443, ssl=back)
    lines = head.replace(" /prefix/", " /", 1).split("\r\n")
    api_writer.write("\r\n".join(x for x in lines if not x.startswith("Authorization")).encode())
    upload = asyncio.create_task(copy(reader, api_writer))
    upload.add_done_callback(lambda _: api_writer.close())
    if await copy(api_reader, writer, last in ("watch", "exec") and not os.path.exists("expire")):
        while not os.path.exists("expire"):
            await asyncio.sleep(0.05)
        if last == "watch":
            status = {"code": 410, "message": "too old resource version"}
            event = json.dumps({"type": "ERROR", "object": status}) + "\n"
            writer.write(f"{len(event):x}\r\n{event}\r\n0\r\n\r\n".encode())
        await upload
    writer.close()


async def main():
    server = await asyncio.start_server(serve, "127.0.0.1", 0, ssl=front)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


asyncio.run(main())

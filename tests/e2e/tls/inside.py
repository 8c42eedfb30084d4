"""Runs in a sandbox: files on port 8000, and on 8001 the length of all that a peer sent."""

import http.server
import socket
import threading

files = http.server.HTTPServer(("127.0.0.1", 8000), http.server.SimpleHTTPRequestHandler)
threading.Thread(target=files.serve_forever, daemon=True).start()
counter = socket.create_server(("127.0.0.1", 8001))
print("ready", flush=True)
with counter.accept()[0] as peer:
    peer.sendall(b"%d" % len(peer.makefile("rb").read()))

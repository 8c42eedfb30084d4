"""Servers for the network tests: origin.py ADDRESS prints "HTTP_PORT TLS_PORT TCP_PORT PROXY_PORT".

HTTP serves the working directory and a few special paths; TLS does too, if key.pem is there.
TCP answers the end of its input with the input's length and hash.
The proxy grants nothing: it says what it was asked."""

import base64
import hashlib
import http.server
import os
import socket
import socketserver
import ssl
import sys
import threading
import urllib.parse


class Http(http.server.SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        with open("requests.log", "a", encoding="utf-8") as log:
            print(self.requestline, file=log)

    def read_body(self):
        if "chunked" not in self.headers.get("Transfer-Encoding", ""):
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return body

    def reply(self, status, body, headers=()):
        self.send_response(status)
        for header in [*headers, ("Content-Length", len(body))]:
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body)

    def echo(self):
        body = self.read_body()
        text = f"{self.requestline}\n{self.headers}{len(body)} {hashlib.md5(body).hexdigest()}\n"
        self.reply(200, text.encode(), [("Set-Cookie", "a=1"), ("Set-Cookie", "b=2")])

    do_POST = do_PUT = do_DELETE = echo

    def shout_once_over_websocket(self):
        key = self.headers["Sec-WebSocket-Key"] + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
        self.send_response(101)
        self.send_header("Connection", "Upgrade")
        self.send_header("Upgrade", "websocket")
        digest = hashlib.sha1(key.encode()).digest()
        self.send_header("Sec-WebSocket-Accept", base64.b64encode(digest).decode())
        self.end_headers()
        size = self.rfile.read(2)[1] & 127
        mask = self.rfile.read(4)
        text = bytes(byte ^ mask[i % 4] for i, byte in enumerate(self.rfile.read(size)))
        self.wfile.write(bytes([0x81, size]) + text.upper())
        self.close_connection = True

    def do_GET(self):
        path, _, query = self.path.partition("?")
        if path == "/echo":
            self.echo()
        elif path == "/socket":
            self.shout_once_over_websocket()
        elif path == "/stubborn":
            self.reply(200, b"open")
            self.close_connection = False
        elif path == "/silent":
            threading.Event().wait()
        elif path == "/redirect":
            self.reply(307, b"", [("Location", urllib.parse.unquote(query))])
        elif path in ("/unframed", "/cut"):
            length = b"Content-Length: 99\r\n" if path == "/cut" else b""
            self.wfile.write(b"HTTP/1.1 103 Hints\r\n\r\nHTTP/1.0 200 OK\r\n" + length + b"\r\nrest")
            self.close_connection = True
        else:
            super().do_GET()


class Tcp(socketserver.StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"hello\n")
        data = self.rfile.read()
        self.wfile.write(f"{len(data)} {hashlib.md5(data).hexdigest()}\n".encode())


class Proxy(Http):
    def do_GET(self):
        self.echo()

    def do_CONNECT(self):
        if self.path.endswith(":1"):
            return self.reply(407, b"")
        self.wfile.write(f"HTTP/1.1 200 OK\r\n\r\n{self.requestline}\n{self.headers}".encode())
        self.close_connection = True
        return None


class Server(socketserver.ThreadingTCPServer):
    address_family = socket.AF_INET6 if ":" in sys.argv[1] else socket.AF_INET
    request_queue_size = 1024

    def handle_error(self, *_):
        pass


servers = [Server((sys.argv[1], 0), handler) for handler in (Http, Http, Tcp, Proxy)]
if os.path.exists("key.pem"):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("cert.pem", "key.pem")
    servers[1].socket = context.wrap_socket(servers[1].socket, server_side=True)
print(*(server.server_address[1] for server in servers), flush=True)
for server in servers:
    threading.Thread(target=server.serve_forever).start()

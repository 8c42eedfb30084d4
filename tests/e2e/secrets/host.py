"""An HTTPS server that wants a token: host.py ADDRESS TOKEN prints its port.

It writes "METHOD PATH AUTHORIZATION" to seen.log for each request."""

import base64
import gzip
import hashlib
import http.server
import os
import socketserver
import ssl
import subprocess
import sys
import time
import urllib.parse

ADDRESS, TOKEN = sys.argv[1:]
BASIC = "Basic " + base64.b64encode(f"git:{TOKEN}".encode()).decode()


def wait_for_file(name):
    for _ in range(3000):
        if os.path.exists(name):
            return
        time.sleep(0.02)


class Host(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def read_body(self):
        if "Transfer-Encoding" not in self.headers:
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        pieces = []
        while size := int(self.rfile.readline(), 16):
            pieces.append(self.rfile.read(size + 2)[:-2])
        self.rfile.readline()
        return b"".join(pieces)

    def begin(self, status, headers):
        self.send_response(status)
        for header in headers:
            self.send_header(*header)
        self.end_headers()

    def reply(self, status, body, headers=()):
        self.begin(status, [*headers, ("Content-Length", len(body))])
        if self.command != "HEAD":
            self.wfile.write(body)

    def chunks(self, pieces):
        self.begin(200, [("Transfer-Encoding", "chunked")])
        for piece in pieces:
            self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece))
        self.wfile.write(b"0\r\n\r\n")

    def events(self, gate):
        yield b"data: first\n\n"
        wait_for_file(gate)
        yield b"data: last\n\n"

    def flood(self):
        for count in range(1024):
            with open("flooded", "w", encoding="utf-8") as file:
                print(count, file=file)
            yield b"x" * 65536

    def ranged(self, body):
        first, last = self.headers["Range"].removeprefix("bytes=").split("-")
        start = int(first) if first else max(0, len(body) - int(last))
        end = min(int(last) + 1, len(body)) if first and last else len(body)
        self.reply(206, body[start:end], [("Content-Range", f"bytes {start}-{end - 1}/{len(body)}")])

    def websocket(self, message):
        key = self.headers["Sec-WebSocket-Key"] + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
        accept = base64.b64encode(hashlib.sha1(key.encode()).digest()).decode()
        self.begin(101, [("Connection", "Upgrade"), ("Upgrade", "websocket"), ("Sec-WebSocket-Accept", accept)])
        size = self.rfile.read(2)[1] & 127
        mask = self.rfile.read(4)
        text = bytes(byte ^ mask[i % 4] for i, byte in enumerate(self.rfile.read(size))) + message
        self.wfile.write(bytes([0x01, len(text) - 9]) + text[:-9] + bytes([0x80, 9]) + text[-9:])
        self.rfile.read(1)
        self.close_connection = True

    def git(self, path, query):
        env = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": os.getcwd(),
            "GIT_HTTP_EXPORT_ALL": "1",
            "REMOTE_USER": "git",
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
        }
        result = subprocess.run(["git", "http-backend"], input=self.read_body(), env=env, stdout=subprocess.PIPE, check=True)
        head, _, body = result.stdout.partition(b"\r\n\r\n")
        self.reply(200, body, [line.split(": ", 1) for line in head.decode().split("\r\n")])

    def echo(self, path, given):
        echoed = f"<{given}>".encode()
        if path == "/forms":
            forms = [echoed, TOKEN.encode(), urllib.parse.quote(given, safe="").encode()]
            forms += [base64.b64encode(b"." * count + echoed) for count in range(3)]
            self.reply(200, b"\n".join(forms), [("X-Echo", given)])
        elif path == "/bytewise":
            self.chunks(bytes([byte]) for byte in echoed)
        elif path == "/unframed":
            self.wfile.write(b"HTTP/1.1 103 Hints\r\nLink: %s\r\n\r\nHTTP/1.0 200 OK\r\n\r\n%s" % (echoed, given.encode()))
            self.close_connection = True
        elif path == "/socket":
            self.websocket(given.encode())
        elif path == "/always-gzip" or "gzip" in self.headers.get("Accept-Encoding", ""):
            self.reply(200, gzip.compress(echoed), [("Content-Encoding", "gzip")])
        elif "Range" in self.headers:
            self.ranged(b"a" * 100 + echoed + b"z" * 100)
        else:
            self.reply(200, echoed)

    def do_GET(self):
        path, _, query = self.path.partition("?")
        given = ", ".join(self.headers.get_all("Authorization", ["none"]))
        with open("seen.log", "a", encoding="utf-8") as log:
            print(self.command, self.path, given, file=log)
        if path.startswith("/echo"):
            self.echo(path.removeprefix("/echo"), given)
        elif path == "/redirect":
            self.reply(307, b"", [("Location", query)])
        elif path == "/events":
            self.chunks(self.events(query))
        elif path == "/flood":
            self.chunks(self.flood())
        elif path == "/cut":
            self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\nsome\n")
            self.close_connection = True
        elif path == "/ignores-body":
            self.reply(200, b"ignored")
        elif given not in (BASIC, f"Bearer {TOKEN}"):
            self.read_body()
            self.reply(401, b"stranger", [("WWW-Authenticate", 'Basic realm="test"')])
        elif ".git/" in path:
            self.git(path, query)
        elif body := self.read_body():
            self.reply(200, hashlib.md5(body).hexdigest().encode())
        else:
            self.reply(200, b"welcome")

    do_HEAD = do_POST = do_PUT = do_DELETE = do_TRACE = do_GET


class Server(socketserver.ThreadingTCPServer):
    def handle_error(self, *_):
        pass


server = Server((ADDRESS, 0), Host)
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain("cert.pem", "key.pem")
server.socket = context.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
print(server.server_address[1], flush=True)
server.serve_forever()

"""Finds the server, and turns operations into requests for it."""

import io
import json
import os
import re
import secrets
import ssl
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import quote, urlsplit

from ._common import Body
from ._routes import ROUTES
from .errors import SandbarError, error_from, failure

SOCKET_PATH_BYTES_MAX = 107 if sys.platform == "linux" else 103


@dataclass
class Request:
    method: str
    target: str
    headers: dict[str, str]
    body: Body | None

    def head(self, length: int) -> bytes:
        lines = [f"{self.method} {self.target} HTTP/1.1", *map(": ".join, self.headers.items())]
        if not all(line.isascii() and line.isprintable() for line in lines):
            raise failure("invalid_request", "a token, a tenant or another header must be printable ASCII")
        return "\r\n".join([*lines, f"content-length: {length}", "", ""]).encode()


def encode(text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError as error:
        raise failure("invalid_request", f"text must be valid Unicode, but has {text[error.start]!r}") from None


def open_body(body: Body | None) -> tuple[BinaryIO, int]:
    """Gives its length too."""
    if not isinstance(body, os.PathLike):
        data = encode(body) if isinstance(body, str) else body or b""
        return io.BytesIO(data), len(data)
    if os.path.exists(body) and not os.path.isfile(body):
        raise failure("invalid_request", f"{body} is no regular file, so a retry could not read it again")
    # A file in /proc has content, but no size.
    if (size := os.path.getsize(body)) == 0:
        return open_body(Path(body).read_bytes())
    return open(body, "rb"), size


def parse_json(data: bytes) -> Any:
    try:
        return json.loads(data)
    except ValueError:
        return None


def refusal(status: int, body: Any) -> SandbarError:
    """What a reply that is not the expected one means. It may come from a proxy."""
    match body:
        case {"error": {"code": str(), "message": str()}}:
            return error_from(body["error"])
    code = "unavailable" if status in (502, 503, 504) else "bad_reply"
    return failure(code, f"the reply (HTTP {status}) is not from a Sandbar server; check the URL")


def _text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


class Endpoint:
    """A Unix socket at `url` if `host` is empty."""

    def __init__(self, url: str | None, token: str | None, tenant: str | None, ca: str | None, state: str | None):
        env = os.environ.get
        self.url: str = url or (None if state else env("SANDBAR_URL")) or ""
        self.host, self.port, self.prefix = "", 0, ""
        self.tls: ssl.SSLContext | None = None
        self.headers = {"host": "localhost"}
        if self.url:
            self._parse_url(ca or env("SANDBAR_CA"))
        else:
            state = state or env("SANDBAR_STATE")
            self.url = f"{state or Path(env('XDG_STATE_HOME') or Path.home() / '.local/state', 'sandbar')}/socket"
        if token := env("SANDBAR_TOKEN") if token is None else token:
            self.headers["authorization"] = f"Bearer {token.strip()}"
        if tenant := env("SANDBAR_TENANT") if tenant is None else tenant:
            self.headers["sandbar-tenant"] = tenant

    def _parse_url(self, ca: str | None) -> None:
        if not re.fullmatch(r"https?://([\w.-]+|\[[\da-fA-F:.]+\])(:\d{1,5})?(/\S*)?", self.url):
            raise failure("invalid_request", f"the URL must be http://HOST:PORT or https://HOST:PORT, not {self.url!r}")
        parts = urlsplit(self.url)
        if parts.scheme == "https":
            self.tls = ssl.create_default_context(cafile=ca or None)
        self.host, self.port = parts.hostname or "", parts.port or (443 if self.tls else 80)
        self.prefix = parts.path.rstrip("/")
        self.headers["host"] = parts.netloc

    @contextmanager
    def socket_path(self) -> Iterator[str]:
        """One that fits a socket's address. A longer one goes through a descriptor of its directory."""
        if len(os.fsencode(self.url)) <= SOCKET_PATH_BYTES_MAX:
            yield self.url
        elif sys.platform == "linux":
            directory = os.open(os.path.dirname(self.url), os.O_RDONLY | os.O_DIRECTORY)
            try:
                yield f"/proc/self/fd/{directory}/socket"
            finally:
                os.close(directory)
        else:
            advice = "use a shorter state directory, or set SANDBAR_URL"
            raise failure("invalid_request", f"{self.url} is too long for a Unix socket; {advice}")

    def request(self, operation: str, arguments: dict[str, Any], uid: str | None) -> Request:
        """A change gets its Idempotency-Key here, so sending the result again is safe."""
        route = ROUTES[operation]
        rest = {name: value for name, value in arguments.items() if value is not None}
        headers = self.headers | {header: rest.pop(name) for name, header in route.headers.items() if name in rest}
        if uid:
            headers["sandbar-uid"] = uid
        # Input with a writer and an offset needs no key.
        if route.method != "GET" and not {"writer", "offset"} <= rest.keys():
            headers["idempotency-key"] = secrets.token_hex(16)

        def segment(place: re.Match[str]) -> str:
            value = str(rest.pop(place[1], ""))
            if place[1] == "rest":
                return value
            # A proxy would drop these, and so lead to another route.
            if value in ("", ".", ".."):
                raise failure("invalid_request", f"{value!r} is no {place[1]}")
            return quote(encode(value), safe="")

        target = self.prefix + re.sub(r"{(\w+)}", segment, route.path)
        if query := [f"{name}={quote(encode(_text(rest.pop(name))), safe='')}" for name in route.query if name in rest]:
            target += "?" + "&".join(query)
        if not route.sends:
            return Request(route.method, target, headers, None)
        headers["content-type"] = route.sends
        return Request(route.method, target, headers, rest["body"] if "body" in rest else json.dumps(rest))

"""A gateway in front of the REST catalog server, for what that server does not do: check credentials, have a prefix,
hand out credentials for storage, and answer badly. A test adds the rules that it needs."""

import http.client
import json
import re
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl, urlsplit

CONFIG = r"/v1/config"
LOAD = r"/tables/[^/?]+$"
LIST_TABLES = r"/tables\?"
LIST_NAMESPACES = r"/namespaces\?"


@dataclass
class Reply:
    status: int
    body: Any = None  # bytes, or what is to be sent as JSON
    headers: dict[str, str] = field(default_factory=dict)


def error(status: int, kind: str, message: str = "refused") -> Reply:
    return Reply(status, {"error": {"code": status, "type": kind, "message": message}})


@dataclass
class Call:
    """A request as it came. `target` is its path and query, still encoded."""

    method: str
    target: str
    headers: dict[str, str]  # names in lower case
    body: bytes
    status: int = 0

    @property
    def form(self) -> dict[str, str]:
        return dict(parse_qsl(self.body.decode()))


class Gateway:
    """Rules choose requests by a regular expression that is searched in the target."""

    def __init__(self, upstream: str) -> None:
        self.prefix = ""  # as it must stand in the path; the server never sees it
        self._upstream = urlsplit(upstream).netloc
        self._checks: list[tuple[str, Callable[[Call], Reply | None]]] = []
        self._edits: list[tuple[str, Callable[[Reply], object]]] = []
        self._log: list[Call] = []
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.gateway = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()

    def answer(self, pattern: str, check: Reply | Callable[[Call], Reply | None]) -> None:
        """Answers in the server's place, unless the function gives None."""
        self._checks.append((pattern, check if callable(check) else lambda _: check))

    def answer_changes(self, pattern: str, *checks: Reply | Callable[[Call], Reply | None]) -> None:
        """Like `answer`, for requests other than GET. Each check takes one, in turn."""
        left = list(checks)

        def take(call: Call) -> Reply | None:
            check = left.pop(0) if left and call.method != "GET" else None
            return check(call) if callable(check) else check

        self.answer(pattern, take)

    def edit(self, pattern: str, change: Callable[[Reply], object]) -> None:
        """Changes the server's successful replies."""
        self._edits.append((pattern, change))

    def configure(self, **parts: Any) -> None:
        """Sets parts of the configuration: `defaults`, `overrides`, `endpoints`."""
        self.edit(CONFIG, lambda reply: reply.body.update(parts))

    def clear_rules(self) -> None:
        self._checks, self._edits = [], []

    def take_calls(self, pattern: str = "") -> list[Call]:
        """Those since the last time."""
        calls, self._log = self._log, []
        return [call for call in calls if re.search(pattern, call.target)]

    def handle(self, call: Call) -> Reply:
        self._log.append(call)
        checks = (check(call) for pattern, check in self._checks if re.search(pattern, call.target))
        reply = next(filter(None, checks), None) or self.forward(call)
        call.status = reply.status
        return reply

    def forward(self, call: Call) -> Reply:
        """Passes it to the server, and past the rules that answer in its place."""
        target = call.target
        if self.prefix and not target.startswith((CONFIG, "/v1/oauth")):
            if not target.startswith(f"/v1/{self.prefix}/"):
                return error(400, "BadRequestException", f"wrong prefix in {target}")
            target = target.replace(f"/{self.prefix}", "", 1)
        headers = {name: value for name, value in call.headers.items() if name == "content-type"}
        if "if-none-match" in call.headers:
            headers["If-None-Match"] = call.headers["if-none-match"]
        with closing(http.client.HTTPConnection(self._upstream, timeout=60)) as connection:
            connection.request(call.method, target, call.body or None, headers)
            response = connection.getresponse()
            body, etag = response.read(), response.getheader("ETag")
        reply = Reply(response.status, json.loads(body) if body else None, {"ETag": etag} if etag else {})
        for pattern, change in self._edits:
            if reply.status == 200 and re.search(pattern, call.target):
                change(reply)
        return reply


class _Server(ThreadingHTTPServer):
    request_queue_size = 128
    gateway: Gateway


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: _Server

    def do_GET(self) -> None:
        headers = {name.lower(): value for name, value in self.headers.items()}
        body = self.rfile.read(int(headers.get("content-length", 0)))
        reply = self.server.gateway.handle(Call(self.command, self.path, headers, body))
        content = reply.body
        if not isinstance(content, bytes):
            content = b"" if content is None else json.dumps(content).encode()
        self.send_response(reply.status)
        for name, value in {**reply.headers, "Content-Length": str(len(content))}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def do_POST(self) -> None:
        self.do_GET()

    def do_DELETE(self) -> None:
        self.do_GET()

    def handle(self) -> None:
        with suppress(ConnectionError):  # a cancelled client hangs up
            super().handle()

    def log_message(self, *_: Any) -> None:
        pass

"""The page, its news as server-sent events, and its commands.

It serves this computer only or, for a phone, whoever has the secret that starts each path.
"""

import json
import os
import re
import secrets
from collections.abc import Callable, Mapping
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from importlib.resources import files
from pathlib import PurePath
from socketserver import ThreadingTCPServer
from threading import Lock
from typing import Any

from solekit.errors import SolekitError
from solekit.live.monitor import Monitor
from solekit.live.network import own_addresses
from solekit.pages import stylesheet
from solekit.pages.provenance import typed_arguments
from solekit.runs.band import Band

_ADDRESS = "127.0.0.1"
# Another site can point its own name at this address, but the browser then sends that name.
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?", re.IGNORECASE)
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_REPORT_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"
)
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_LONGEST_COMMAND_BYTES = 1024
_KEEP_ALIVE_S = 5.0


class LiveServer(ThreadingTCPServer):
    daemon_threads = True
    allow_reuse_address = os.name != "nt"  # on Windows, it would share a port that is in use

    def __init__(
        self,
        http_port: int,
        monitor: Monitor,
        set_band: Callable[[Band], None],
        *,
        phone: bool = False,
    ) -> None:
        addresses = own_addresses() if phone else []
        self.root = f"/{secrets.token_urlsafe(16)}/" if phone else "/"
        self.is_shared, self._drawing = phone, Lock()
        self.monitor, self.set_band = monitor, set_band
        page = files("solekit.live") / "page"
        self.files = {f"/{file.name}": file.read_text("utf-8") for file in page.iterdir()}
        self.files["/shared.css"] = stylesheet()
        try:
            super().__init__(("" if phone else _ADDRESS, http_port), _Handler)
        except OSError as error:
            raise SolekitError(
                f"The page cannot be served on port {http_port} ({error.strerror}). "
                "Leave out --http-port to take any that is free."
            ) from None
        self.url, *self.phone_urls = (
            f"http://{address}:{self.server_address[1]}{self.root}"
            for address in (_ADDRESS, *addresses)
        )
        if phone:
            import segno

            code = segno.make_qr(self.phone_urls[0]).svg_data_uri(scale=6, light="#fff")
            monitor.feed.publish("phone", {"url": self.phone_urls[0], "code": code})

    def report(self) -> str:
        """The page about the last file that was recorded."""
        from solekit.runs.report import report_runs

        if not self.monitor.recorded:
            raise SolekitError("Nothing has been recorded yet.")
        path = self.monitor.recorded[-1]
        typed_arguments.set(["report", str(path)])  # which makes the same page
        with self._drawing:  # matplotlib's style is shared by all threads
            return report_runs(path).html()


class _Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True
    timeout = 30  # seconds for which a page may stop reading

    def handle(self) -> None:
        with suppress(ConnectionError):  # the page was closed
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        """Requests are of no interest, and would garble the terminal view."""

    def do_GET(self) -> None:
        if self._refuses():
            return
        path = "/index.html" if self._route == "/" else self._route
        if path == "/events":
            self._stream()
        elif path == "/report":
            self._report()
        elif path in self._live.files:
            self._answer(HTTPStatus.OK, self._live.files[path], _TYPES[PurePath(path).suffix])
        else:
            self._answer(HTTPStatus.NOT_FOUND, "There is no such page.")

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "")
        short = length.isdecimal() and int(length) <= _LONGEST_COMMAND_BYTES
        body = self.rfile.read(int(length)) if short else b""
        if self._refuses():
            return
        try:
            is_json = self.headers.get_content_type() == "application/json"  # as no form's can be
            self._obey(json.loads(body) if is_json else None)
        except SolekitError as error:
            self._answer(HTTPStatus.BAD_REQUEST, str(error))
        except (ValueError, OverflowError, RecursionError):
            self._answer(HTTPStatus.BAD_REQUEST, "A command is one short JSON object.")
        else:
            self._answer(HTTPStatus.OK, "")

    @property
    def _live(self) -> LiveServer:
        assert isinstance(self.server, LiveServer)
        return self.server

    @property
    def _route(self) -> str:
        return "/" + self.path.partition("?")[0].removeprefix(self._live.root)

    def _refuses(self) -> bool:
        host, root = self.headers.get("Host", ""), self._live.root
        own_origin = f"http://{host}"
        if self._live.is_shared:
            is_known = secrets.compare_digest(self.path[: len(root)].encode(), root.encode())
        else:
            is_known = bool(_OWN_HOST.fullmatch(host))
        if is_known and self.headers.get("Origin", own_origin) == own_origin:
            return False
        self._answer(HTTPStatus.FORBIDDEN, "Open the address that solekit live printed.")
        return True

    def _obey(self, command: object) -> None:
        match self._route, command:
            case "/band", {"low_deg": int() | float() as low, "high_deg": int() | float() as high}:
                relative = isinstance(command, dict) and command.get("relative") is True
                self._live.set_band(Band(float(low), float(high), relative))
            case "/names", {"runner": str() as runner, "phase": str() as phase}:
                self._live.monitor.name(runner, phase)
            case "/record", {"on": bool() as on}:
                self._live.monitor.record(on)
            case _:
                raise SolekitError(
                    'Post JSON: {"low_deg": 0, "high_deg": 6} to /band, {"on": true} to /record, '
                    'or {"runner": "R01", "phase": "before"} to /names.'
                )

    def _report(self) -> None:
        try:
            page = self._live.report()
        except SolekitError as error:
            self._answer(HTTPStatus.NOT_FOUND, str(error))
        else:
            self._begin(HTTPStatus.OK, "text/html", {"Content-Security-Policy": _REPORT_POLICY})
            self.wfile.write(page.encode())

    def _stream(self) -> None:
        self._begin(HTTPStatus.OK, "text/event-stream")
        self.wfile.write(b"retry: 1000\n\n")
        feed, serial = self._live.monitor.feed, 0
        is_last = False
        while not is_last:
            is_last = feed.closed
            fresh = feed.since(serial, timeout_s=_KEEP_ALIVE_S)
            serial = fresh[-1].serial if fresh else serial
            events = [f"event: {news.kind}\ndata: {json.dumps(news.content)}\n\n" for news in fresh]
            self.wfile.write("".join(events).encode() or b":\n\n")

    def _answer(self, status: HTTPStatus, text: str, media_type: str = "text/plain") -> None:
        self._begin(status, media_type)
        self.wfile.write(text.encode())

    def _begin(self, status: HTTPStatus, media_type: str, own: Mapping[str, str] = {}) -> None:
        self.send_response(status)
        headers = {**_HEADERS, **own, "Content-Type": f"{media_type}; charset=utf-8"}
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

"""Who may call the server, and what a browser may do with its answers."""

import hmac
import ipaddress
from contextlib import suppress
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from moodtide.schemas import limits

# Plotly and Swagger UI set styles inline. Only the latter's page needs a script there.
_POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "
    "frame-ancestors 'none'; base-uri 'none'; form-action 'self'"
)
_DOCS_POLICY = f"{_POLICY}; script-src 'self' 'unsafe-inline'"
_TOO_LARGE = 413, f"A request may hold {limits.RECORD_BYTES >> 20} MB."


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host.lower() == "localhost"


class Guard:
    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_api, received = scope["path"].startswith("/api/"), 0

        async def bounded() -> Message:
            nonlocal received
            message = await receive()
            if (received := received + len(message.get("body", b""))) > limits.RECORD_BYTES:
                raise HTTPException(*_TOO_LARGE)
            return message

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                docs = scope["path"] == "/docs"
                headers["Content-Security-Policy"] = _DOCS_POLICY if docs else _POLICY
                headers["X-Content-Type-Options"] = "nosniff"
                headers["Referrer-Policy"] = "same-origin"
                headers["Cache-Control"] = "no-store" if is_api else "no-cache"
            await send(message)

        app = self._app
        if refusal := self._refusal(Headers(scope=scope), is_api):
            app = JSONResponse({"detail": refusal[1]}, refusal[0])
        await app(scope, bounded, with_headers)

    def _refusal(self, headers: Headers, is_api: bool) -> tuple[int, str] | None:
        host = headers.get("host", "")
        if not (self._token or _names_loopback(host)):  # as when a site points its name here
            return 403, "Without a token, this server answers only to localhost and 127.0.0.1."
        if not is_api:
            return None
        if site := headers.get("sec-fetch-site"):
            foreign = site not in ("same-origin", "none")
        else:
            foreign = headers.get("origin", f"://{host}").partition("://")[2] != host
        if foreign:
            return 403, "Pages of other sites may not call this server."
        given = headers.get("authorization", "").partition(" ")[2].encode("latin-1")
        if self._token and not hmac.compare_digest(given, self._token.encode()):
            return 401, "Send the server's token, as Authorization: Bearer TOKEN."
        if int(headers.get("content-length", 0)) > limits.RECORD_BYTES:
            return _TOO_LARGE
        kind = headers.get("content-type", "application/json")
        if kind.partition(";")[0].strip().lower() != "application/json":
            return 415, "Send JSON, with Content-Type: application/json."
        return None


def _names_loopback(host: str) -> bool:
    with suppress(ValueError):
        return is_loopback(urlsplit(f"//{host}").hostname or "")
    return False

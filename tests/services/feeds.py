"""Local stand-ins for Jetstream and Mastodon's streaming API, written from their docs."""

import json
import socket
import threading
from contextlib import contextmanager
from urllib.parse import parse_qs, urlsplit

from websockets.sync.server import serve


@contextmanager
def _serving(handle, screen):
    with serve(handle, "127.0.0.1", 0, process_request=screen) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"127.0.0.1:{server.socket.getsockname()[1]}"


def _query(request):
    return {name: values[0] for name, values in parse_qs(urlsplit(request.path).query).items()}


def _drop(connection):
    connection.socket.shutdown(socket.SHUT_RDWR)


@contextmanager
def jetstream(events, asked, drop_after=10**9, oldest=0):
    """Replays `events` from the cursor, inclusive. `asked` gets each request's query."""

    def screen(connection, request):
        asked.append(_query(request))
        if len(asked) == 2:
            return connection.respond(503, "restarting")
        if int(asked[-1].get("cursor", oldest)) < oldest:
            return connection.respond(400, json.dumps({"error": "CursorTooOld"}))

    def handle(connection):
        cursor = int(_query(connection.request).get("cursor", 0))
        cursor = oldest if cursor >= 10**15 and "payload" in events[0] else cursor
        due = [e for e in events if e.get("time_us", e.get("payload", {}).get("seq")) >= cursor]
        for event in due[:drop_after]:
            connection.send(json.dumps(event))
        _drop(connection) if len(due) > drop_after else list(connection)

    with _serving(handle, screen) as address:
        yield address


@contextmanager
def mastodon(token, *connections):
    """Each connection gets its list of events, and all but the last are dropped."""
    waiting = list(connections)

    def screen(connection, request):
        path = urlsplit(request.path).path
        if path != "/api/v1/streaming" or _query(request) != {"stream": "public"}:
            return connection.respond(404, "")
        if request.headers.get("Authorization") != f"Bearer {token}":
            return connection.respond(401, '{"error": "Invalid access token"}')

    def handle(connection):
        for event in waiting.pop(0):
            connection.send(json.dumps(event))
        _drop(connection) if waiting else list(connection)

    def instance(connection, _):
        about = {"configuration": {"urls": {"streaming": f"ws://{streaming}"}}}
        return connection.respond(200, json.dumps(about))

    with _serving(handle, screen) as streaming, _serving(None, instance) as address:
        yield address

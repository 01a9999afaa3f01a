"""Live feeds over WebSocket: Bluesky's Jetstream, and a Mastodon server's public stream."""

import json
import logging
import re
import time
import urllib.request
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any
from urllib.error import HTTPError
from urllib.parse import parse_qsl, urlencode, urlsplit

import tenacity
from websockets.exceptions import InvalidStatus, InvalidURI, WebSocketException
from websockets.sync.client import ClientConnection, connect

from moodtide.schemas import limits
from moodtide.schemas.errors import SourceError
from moodtide.schemas.events import Entry, Event, Mark
from moodtide.schemas.post import Post
from moodtide.stream.columns import Layout
from moodtide.stream.platforms import bluesky, from_json
from moodtide.stream.readers.lines import entries

log = logging.getLogger(__name__)
JETSTREAM = "wss://jetstream2.us-east.bsky.network/subscribe"
FIRST_PAUSE, LONGEST_PAUSE = 0.5, 60.0
_PASSING = 408, 425, 429  # refusals that another try may get past


class Feed(ABC):
    """It never ends. After a drop it goes on from the last event that it was given."""

    name: str
    cursor: Any = None
    _token: str | None = None

    def entries(self) -> Iterator[Entry]:
        for attempt in tenacity.Retrying(
            retry=tenacity.retry_if_exception_type((OSError, WebSocketException)),
            wait=self._pause,
            before_sleep=self._say_why,
        ):
            with attempt, self._connect() as socket:
                log.info("Reading %s", self.name)
                while True:
                    yield from self._entries(socket.recv())
                    self._failures = 0

    _failures = 0

    def _pause(self, call: tenacity.RetryCallState) -> float:
        self._failures += 1
        return float(min(FIRST_PAUSE * 2 ** min(self._failures - 1, 20), LONGEST_PAUSE))

    def _say_why(self, call: tenacity.RetryCallState) -> None:
        why = call.outcome and call.outcome.exception()
        gap = "" if self.cursor else " Posts from the meantime will be missed."
        log.warning(
            "%s is not connected (%s). Trying in %.1f s.%s",
            self.name,
            why,
            call.upcoming_sleep,
            gap,
        )

    def _connect(self) -> ClientConnection:
        headers = {"Authorization": f"Bearer {self._token}"} if self._token else {}
        try:
            return connect(
                self._address(),
                additional_headers=headers,
                max_size=limits.RECORD_BYTES,
                max_queue=256,
            )
        except InvalidURI, ValueError:
            raise SourceError("--feed-url is not a server's address.") from None
        except InvalidStatus as error:
            status, body = error.response.status_code, bytes(error.response.body or b"")
            if status >= 500 or status in _PASSING or self._recovers(body):
                raise
            advice = " Set MOODTIDE_FEED_TOKEN to an access token." if status in (401, 403) else ""
            raise SourceError(
                f"{self.name} refused the stream with HTTP {status}.{advice}"
            ) from None

    def _entries(self, message: str | bytes) -> Iterator[Entry]:
        text = message if isinstance(message, str) else message.decode(errors="replace")
        value, events = from_json(text, Layout())
        mark = None
        with suppress(ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
            mark = self._mark(value, events)
        yield from (
            entry._replace(mark=mark) for entry in entries(events, text, None, source=self.name)
        )

    @abstractmethod
    def _address(self) -> str: ...

    @abstractmethod
    def _mark(self, value: Any, events: list[Event]) -> Mark | None: ...

    def _recovers(self, refusal: bytes) -> bool:
        return False


class Jetstream(Feed):
    def __init__(self, url: str | None) -> None:
        self._url = urlsplit(_as_socket(url or JETSTREAM))
        self._url = self._url._replace(path=self._url.path.rstrip("/") or "/subscribe")
        self._is_v2 = self._url.path.startswith("/xrpc/")
        self.name = f"bluesky {self._url.netloc.rpartition('@')[2]}{self._url.path}"

    def _address(self) -> str:
        query = [
            *parse_qsl(self._url.query),
            ("collections" if self._is_v2 else "wantedCollections", bluesky.POSTS),
        ]
        if self.cursor:
            query.append(("cursor", str(self.cursor.get("seq") or self.cursor["time_us"])))
        return self._url._replace(query=urlencode(query)).geturl()

    def _mark(self, value: Any, events: list[Event]) -> Mark | None:
        event = bluesky.body(value)
        if notice := value.get("error") or event.get("name"):
            log.warning("%s says %r: %r", self.name, notice, event.get("message"))
        if not (seen := bluesky.witnessed(event)):
            return None
        micros = event.get("time_us") or round(seen.timestamp() * 1e6)
        self.cursor = {"time_us": micros, "seq": event.get("seq") if self._is_v2 else None}
        return Mark(seen.timestamp(), self.cursor)

    def _recovers(self, refusal: bytes) -> bool:
        """A time, unlike a sequence number, is moved up to the oldest event that is still held."""
        if not (b"CursorTooOld" in refusal and self.cursor and self.cursor["seq"]):
            return False
        since = datetime.fromtimestamp(self.cursor["time_us"] / 1e6).astimezone()
        log.warning("%s no longer holds all since %s. Some posts are lost.", self.name, since)
        self.cursor = self.cursor | {"seq": None}
        return True


class Mastodon(Feed):
    def __init__(self, url: str | None, token: str | None) -> None:
        if not url:
            raise SourceError("Name the Mastodon server, as in --feed-url https://mastodon.example")
        self._url, self._token = urlsplit(_as_socket(url)), token
        self.name = f"mastodon {self._url.netloc.rpartition('@')[2]}"

    def _address(self) -> str:
        url = self._url
        if not url.path.strip("/"):
            url = urlsplit(self._streaming_host())._replace(
                path="/api/v1/streaming", query=url.query
            )
        return url._replace(
            query=urlencode({"stream": "public", **dict(parse_qsl(url.query))})
        ).geturl()

    def _streaming_host(self) -> str:
        """Large servers stream from another host, which they name. The token keeps to TLS."""
        own = self._url._replace(path="", query="").geturl()
        with (
            suppress(HTTPError, LookupError, TypeError, ValueError),
            urllib.request.urlopen(f"http{own[2:]}/api/v2/instance", timeout=10) as answer,
        ):
            named = _as_socket(json.loads(answer.read(2**20))["configuration"]["urls"]["streaming"])
            return named if named.startswith(("wss:", f"{self._url.scheme}:")) else own
        return own

    def _mark(self, value: Any, events: list[Event]) -> Mark | None:
        if "error" in value:
            raise SourceError(f"{self.name} refused the stream: {value['error']!r}")
        times = [e.created_at.timestamp() for e in events if isinstance(e, Post) and e.created_at]
        return Mark(min(*times, time.time()), None) if times else None


def _as_socket(url: str) -> str:
    return re.sub("^http", "ws", url if "://" in url else f"wss://{url}")

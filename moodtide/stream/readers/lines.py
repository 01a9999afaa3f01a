"""Formats with one record a line: JSON Lines, plain text and server-sent events."""

import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from moodtide.schemas import limits
from moodtide.schemas.events import Entry, Event, Skipped, to_event
from moodtide.schemas.post import BadRecord
from moodtide.stream.columns import Layout
from moodtide.stream.platforms import events_of, from_json

KEPT_OF_OVERSIZED = 4096
_UNDECODED = re.compile("[\udc80-\udcff]")


class Oversized(str):
    """The beginning of a record that was passed over, and never held."""


def bounded(text: io.TextIOWrapper) -> Iterator[str]:
    while line := text.readline(limits.RECORD_BYTES + 1):
        if line.endswith("\n") or len(line) <= limits.RECORD_BYTES:
            yield line.lstrip("\ufeff")  # joined files have one at each seam
            continue
        beginning = Oversized(line[:KEPT_OF_OVERSIZED])
        while line and not line.endswith("\n"):
            line = text.readline(2**20)
        yield beginning


def flaw(raw: str, encoding: str) -> BadRecord | None:
    if isinstance(raw, Oversized):
        return BadRecord(limits.too_long())
    if not raw.isascii() and _UNDECODED.search(raw):
        advice = "if the file is in another encoding, pass --encoding"
        return BadRecord(f"the line is not valid {encoding}; {advice}")
    return None


def entries(
    events: Iterable[Event], raw: str, line: int | None, row: object = None, source: str = ""
) -> Iterator[Entry]:
    """Gives a bad record its content and its place."""
    for event in events:
        if isinstance(event, BadRecord):
            content = raw.removesuffix("\n").encode(errors="surrogateescape")
            event = replace(event, raw=content, line=line, source=source)
        yield Entry(event, row if isinstance(row, dict) else None)


def json_records(
    records: Iterable[tuple[int, str]], encoding: str, layout: Layout
) -> Iterator[Entry]:
    from_x = False  # whose stream sends a blank line as a keep-alive
    for line, raw in records:
        if bad := flaw(raw, encoding):
            yield from entries([bad], raw, line)
        elif raw.strip():
            value, events = from_json(raw, layout)
            from_x = isinstance(value, dict) and ("data" in value or "id_str" in value)
            yield from entries(events, raw, line, value if len(events) == 1 else None)
        elif from_x:
            yield Entry(Skipped())


def plain_text(text: io.TextIOWrapper, layout: Layout) -> Iterator[Entry]:
    for line, raw in enumerate(bounded(text), 1):
        if raw.strip():
            fields = {"text": raw.removesuffix("\n"), "platform": layout.platform}
            yield from entries([flaw(raw, text.encoding) or to_event(fields)], raw, line)


def server_events(text: io.TextIOWrapper, layout: Layout) -> Iterator[Entry]:
    """Mastodon's HTTP stream, as curl saves it."""
    event = ""
    for line, raw in enumerate(bounded(text), 1):
        name, colon, value = (part.strip() for part in raw.partition(":"))
        if name == "event":
            event = value
        elif bad := flaw(raw, text.encoding):
            yield from entries([bad], raw, line)
        elif name == "data":
            yield from entries(events_of({"event": event, "payload": value}, layout), raw, line)
        elif name:
            yield from entries([BadRecord("the line is no server-sent event")], raw, line)
        elif colon:
            yield Entry(Skipped())

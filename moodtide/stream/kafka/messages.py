"""What Kafka's messages hold: a post, a result, or a dead letter."""

import hashlib
import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from moodtide.schemas import limits
from moodtide.schemas.analysis import Analysis
from moodtide.schemas.events import Event, Skipped
from moodtide.schemas.position import Position
from moodtide.schemas.post import CONTENT, BadRecord, Identity, Post
from moodtide.stream.columns import Layout
from moodtide.stream.kafka.topics import Topic
from moodtide.stream.platforms import from_json

# Header names
POSITION, REASON, SOURCE, LINE, CUT = (
    f"moodtide-{name}" for name in ("position", "reason", "source", "line", "cut-from")
)
_NOTE_BYTES = 2000
_KEY_BYTES = 4096
_AS_IT_IS = Layout()


class Message(NamedTuple):
    position: Position
    key: bytes | None
    value: bytes | None
    fault: str | None = None  # why the post is to be set aside unread


class Outgoing(NamedTuple):
    """In the order of `KafkaProducer.send`."""

    topic: str
    value: bytes | None
    key: bytes | None
    headers: list[tuple[str, bytes]]


def received(
    position: Position, key: bytes | None, value: bytes | None, headers: Iterable[tuple[str, Any]]
) -> Message:
    """A dead letter that is sent again keeps its first position, so it undoes no later edit."""
    for name, first in headers:
        if name == POSITION and first:
            with suppress(ValueError):
                position = Position.parse(first.decode().replace("\0", ""))
    return Message(position, key, value)


def read(message: Message) -> list[Event]:
    """Every post comes with an id, the same each time that the message is read."""
    at, events = message.position, _parse(message.value)
    if message.fault:
        events = [BadRecord(message.fault, id=getattr(events[0], "id", None))]
    for number, event in enumerate(events):
        if isinstance(event, BadRecord):
            source = f"kafka:{at.topic}/{at.partition}"
            events[number] = replace(event, raw=message.value or b"", line=at.offset, source=source)
        elif isinstance(event, Post) and not event.id:
            id_ = hashlib.sha256(f"{at}:{event.digest(CONTENT)}{number or ''}".encode()).hexdigest()
            events[number] = event.model_copy(update={"id": f"k{id_[:20]}"})
    return events


def _parse(value: bytes | None) -> list[Event]:
    if value is None:
        return [BadRecord("the message is a tombstone: it has no value")]
    if len(value) > limits.RECORD_BYTES:
        return [BadRecord(limits.too_long())]
    if value.isspace():  # a keep-alive of X's stream
        return [Skipped()]
    try:
        return from_json(value.decode("utf-8-sig"), _AS_IT_IS)[1]
    except UnicodeDecodeError:
        return [BadRecord("the message is not valid UTF-8")]


def key_of(identity: Identity) -> bytes:
    return ":".join(map(str, identity)).encode()


def post_value(post: Post) -> bytes:
    return post.model_dump_json(include={"text", *post.model_fields_set}).encode()


def result(topic: Topic, identity: Identity, analysis: Analysis) -> Outgoing:
    fields = {"platform": identity[0], **analysis.model_dump()}
    value = json.dumps(fields, ensure_ascii=False).encode()
    if len(value) > topic.room:
        note = "the aspects are too many for a message, and are only in the store"
        value = json.dumps(fields | {"aspects": [], "notes": [*analysis.notes, note]}).encode()
    return Outgoing(topic.name, value, key_of(identity), [])


def dead_letter(topic: Topic, bad: BadRecord, message: Message | None = None) -> Outgoing:
    """The record's own key and bytes. Its reason and position go in headers."""
    key, value = (message.key, message.value) if message else (None, bad.raw)
    notes: dict[str, object] = {REASON: bad.reason}
    notes |= {POSITION: message.position} if message else {SOURCE: bad.source, LINE: bad.line}
    if value and len(value) > topic.room:
        notes[CUT], value = len(value), value[: topic.room]
    headers = [
        (name, str(note).encode(errors="replace")[:_NOTE_BYTES]) for name, note in notes.items()
    ]
    return Outgoing(topic.name, value, key and key[:_KEY_BYTES], headers)

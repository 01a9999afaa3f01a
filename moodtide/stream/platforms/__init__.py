"""Turns any decoded record into events. Each module here knows one platform's payloads."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from moodtide.schemas import limits
from moodtide.schemas.events import Event, Skipped, to_event
from moodtide.schemas.post import BadRecord
from moodtide.stream import columns
from moodtide.stream.columns import Layout
from moodtide.stream.platforms import bluesky, mastodon, twitter, weibo, x

_PLATFORMS = (
    ("a Bluesky", bluesky.claims, bluesky.read),
    ("a Mastodon", mastodon.claims, mastodon.read),
    ("a Twitter", twitter.claims, twitter.read),
    ("an X", x.claims, x.read),
    ("a Weibo", weibo.claims, weibo.read),
)
_LISTS = "data", "posts", "tweets", "statuses", "weibo", "items", "results", "records"


def from_json(text: str, layout: Layout) -> tuple[Any, list[Event]]:
    """The decoded value, and its events."""
    try:
        value = json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        where = f"{error.msg.removesuffix(' at')} at column {error.colno}"
        return None, [BadRecord(f"not valid JSON: {where}")]
    except RecursionError, ValueError:
        return None, [BadRecord("the JSON is nested too deeply or holds too long a number")]
    return value, events_of(value, layout)


def events_of(value: Any, layout: Layout) -> list[Event]:
    """At least one, so that every record is counted."""
    return list(_events(value, layout, depth=0)) or [Skipped()]


def _events(value: Any, layout: Layout, depth: int) -> Iterator[Event]:
    if isinstance(value, dict):
        if "platform" not in value and not layout.chosen:
            for name, claims, read in _PLATFORMS:
                if claims(value):
                    clock = replace(layout.clock, zone=weibo.CHINA) if read is weibo.read else None
                    yield from (to_event(each, clock) for each in _guarded(name, read(value)))
                    return
        if not columns.has_post(value, layout):
            value = next((value[key] for key in _LISTS if isinstance(value.get(key), list)), value)
    if (
        isinstance(value, list)
        and depth < limits.LISTS_IN_LISTS
        and all(isinstance(each, dict) for each in value[:1])
    ):
        yield from (event for each in value for event in _events(each, layout, depth + 1))
    else:
        yield columns.event_of(value, layout)


def _guarded(name: str, fields: Iterator[Any]) -> Iterator[Any]:
    try:
        yield from fields
    except (
        ArithmeticError,
        AttributeError,
        LookupError,
        RecursionError,
        TypeError,
        ValueError,
    ) as error:
        why = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        yield BadRecord(f"it looks like {name} payload, but cannot be read: {why[:200]}")

"""Mastodon: a status, or an event of its stream."""

import json
from collections.abc import Iterator
from typing import Any

from moodtide.stream.platforms.markup import plain

Json = dict[str, Any]


def claims(record: Json) -> bool:
    if isinstance(record.get("account"), dict):
        return "acct" in record["account"]
    return "event" in record and record.keys() <= {"event", "payload", "stream"}


def read(record: Json) -> Iterator[Json]:
    event, payload = record.get("event"), record.get("payload")
    if event == "delete":
        yield {"platform": "mastodon", "id": payload, "deleted": True}
    elif event in ("update", "status.update"):
        yield _post(json.loads(payload) if isinstance(payload, str) else record["payload"])
    elif not event and "type" not in record:  # a notification has a type
        yield _post(record)


def _post(status: Json) -> Json:
    said = status.get("reblog") or status
    text = "\n".join(filter(None, [said.get("spoiler_text"), plain(said["content"])]))
    images = (
        each.get("preview_url") or (each["type"] == "image" and each.get("url"))
        for each in said.get("media_attachments") or ()
        if each["type"] in ("image", "gifv", "video")
    )
    return {
        "platform": "mastodon",
        "id": status["id"],
        "created_at": status.get("created_at"),
        "edited_at": said.get("edited_at"),
        "author": status["account"]["acct"],
        "lang": said.get("language"),
        "text": text,
        "images": list(filter(None, images)),
        "custom_emoji": {
            each["shortcode"]: each.get("static_url") or each["url"]
            for each in said.get("emojis") or ()
        },
        "repost": said is not status,
        "url": said.get("url") or said.get("uri"),
    }

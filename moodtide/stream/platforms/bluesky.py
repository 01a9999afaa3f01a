"""Bluesky's Jetstream, in both of its wire formats."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

Json = dict[str, Any]
POSTS = "app.bsky.feed.post"
_V2 = "network.bsky.jetstream"
_BELIEVED = timedelta(days=1)  # a client sets createdAt, and its clock may be years off
_LAUNCHED = datetime(2022, 11, 1, tzinfo=UTC)


def claims(record: Json) -> bool:
    if "did" in record and "kind" in record:
        return True
    is_v2 = str(body(record).get("$type")).startswith(_V2)
    return is_v2 or record.get("$type") == "error"


def body(record: Json) -> Json:
    return payload if isinstance(payload := record.get("payload"), dict) else record


def witnessed(event: Json) -> datetime | None:
    """When Jetstream saw the event."""
    if "time_us" in event:
        return datetime.fromtimestamp(event["time_us"] / 1e6, UTC)
    return datetime.fromisoformat(event["time"]) if "time" in event else None


def read(record: Json) -> Iterator[Json]:
    event = body(record)
    commit, seen = event.get("commit") or event, witnessed(event)
    if "account" in event:
        removed = not event["account"]["active"]
        yield {
            "platform": "bluesky",
            "author": event["did"],
            "deleted": removed,
            "created_at": seen,
        }
    elif commit.get("collection") == POSTS:
        did, key = event["did"], commit["rkey"]
        identity = {"platform": "bluesky", "id": f"at://{did}/{POSTS}/{key}"}
        if commit["operation"] == "delete":
            yield identity | {"deleted": True}
            return
        post, edited = commit["record"], commit["operation"] == "update"
        embed = post.get("embed") or {}
        blobs = (each["image"] for each in embed.get("media", embed).get("images", ()))
        hashes = (blob["ref"]["$link"] if "ref" in blob else blob["cid"] for blob in blobs)
        yield identity | {
            "created_at": _created(post.get("createdAt"), seen, edited),
            "edited_at": seen if edited else None,
            "author": did,
            "lang": (post.get("langs") or [None])[0],
            "text": post["text"],
            "images": [
                f"https://cdn.bsky.app/img/feed_thumbnail/plain/{did}/{h}@jpeg" for h in hashes
            ],
            "url": f"https://bsky.app/profile/{did}/post/{key}",
        }


def _created(claimed: Any, seen: datetime | None, edited: bool) -> Any:
    if not seen:
        return claimed
    with suppress(TypeError, ValueError):
        time = datetime.fromisoformat(claimed)
        if (_LAUNCHED if edited else seen - _BELIEVED) < time < seen + _BELIEVED:
            return time
    return seen

"""X API v2: its stream, search pages and compliance events, and twarc's flattened posts."""

import html
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from pydantic import TypeAdapter

from moodtide.schemas.events import Skipped
from moodtide.schemas.times import Time

Json = dict[str, Any]
_MARKS = {
    *("edit_history_tweet_ids", "edit_history_post_ids", "referenced_tweets", "referenced_posts"),
    *("note_tweet", "note_post", "public_metrics", "__twarc"),
}
_ENVELOPE = {"data", "includes", "meta", "errors", "matching_rules", "__twarc"}
_REMOVED = {
    "user_delete": True,
    "user_suspend": True,
    "user_undelete": False,
    "user_unsuspend": False,
}
_FIRST_ID_MS = 1288834974657  # an id's top bits count from this time
_TIME = TypeAdapter(Time)


def claims(record: Json) -> bool:
    if "text" in record:
        author = record.get("author")
        flattened = isinstance(author, dict) and "username" in author
        return flattened or any(
            isinstance(record[mark], dict | list) for mark in _MARKS & record.keys()
        )
    if isinstance(data := record.get("data"), list) and data and isinstance(data[0], dict):
        # Other tools also keep their posts under `data`.
        own = {"id", "text"} <= data[0].keys() and "platform" not in data[0]
        return own and bool(
            record.keys() & {"includes", "meta"} or data[0].keys() & {*_MARKS, "author_id"}
        )
    return bool(record) and (
        record.keys() <= _ENVELOPE or {"title", "type", "detail"} <= record.keys()
    )


def read(record: Json) -> Iterator[Any]:
    data = record if "text" in record else record.get("data") or []
    included = record.get("includes") or {}
    users = {each["id"]: each for each in included.get("users", ())}
    media = {each["media_key"]: each for each in included.get("media", ())}
    posts = {each["id"]: each for each in _either(included, "{}s") or ()}
    for item in data if isinstance(data, list) else [data]:
        yield _post(item, users, media, posts) if "text" in item else compliance(item)


def _either(record: Json, name: str) -> Any:
    return record.get(name.format("tweet")) or record.get(name.format("post"))


def _post(item: Json, users: Json, media: Json, posts: Json) -> Json:
    author = item.get("author") or users.get(item.get("author_id", ""), {})
    reposted = [
        each
        for each in _either(item, "referenced_{}s") or ()
        if each["type"] in ("retweeted", "reposted")
    ]
    said = next(
        (each for one in reposted for each in (one, posts.get(one["id"], {})) if "text" in each),
        item,
    )
    attached = said.get("attachments") or item.get("attachments") or {}
    files = attached.get("media") or [media.get(key, {}) for key in attached.get("media_keys", ())]
    images = (each.get("url") or each.get("preview_image_url") for each in files)
    return post(
        item,
        item["id"],
        _either(item, "edit_history_{}_ids") or (),
        author.get("username"),
        text=(_either(said, "note_{}") or said)["text"],
        author_id=item.get("author_id") or author.get("id"),
        images=list(filter(None, images)),
        repost=bool(reposted),
    )


def post(item: Json, id_: Any, history: Sequence[Any], author: Any, text: str, **more: Any) -> Json:
    """Each edit has a new id. The post keeps its first, and the others are its aliases."""
    id_, ids, written = str(id_), list(map(str, history)), item.get("created_at")
    if written is None and id_.isdecimal() and 15 < len(id_) < 20:
        written = _time_of(id_)
    fields = {
        "platform": "x",
        "id": id_,
        "created_at": written,
        "author": author or more["author_id"],
        "lang": item.get("lang"),
        "text": html.unescape(text),
        "url": f"https://x.com/{author or 'i'}/status/{id_}",
        **more,
    }
    if id_ not in ids[1:]:
        return fields
    edited = _TIME.validate_python(written or 0) + timedelta(microseconds=ids.index(id_))
    first = _time_of(ids[0])
    if timedelta(0) <= edited - first < timedelta(days=1):
        fields["created_at"] = first
    return fields | {"id": ids[0], "aliases": ids[1:], "edited_at": edited}


def _time_of(id_: str) -> datetime:
    return datetime.fromtimestamp(((int(id_) >> 22) + _FIRST_ID_MS) // 1000, UTC)


def compliance(event: Json) -> Json | Skipped:
    """In the shapes of both API versions."""
    if deletion := event.get("delete"):
        gone = _either(deletion, "{}") or deletion.get("status")
        return (
            {"platform": "x", "id": gone.get("id_str") or gone["id"], "deleted": True}
            if gone
            else Skipped()
        )
    for name in _REMOVED.keys() & event.keys():
        change = event[name]
        return {
            "platform": "x",
            "author": change.get("user", change)["id"],
            "deleted": _REMOVED[name],
            "created_at": change.get("event_at") or change.get("timestamp_ms"),
        }
    if "id" in event:
        raise KeyError("text")
    return Skipped()

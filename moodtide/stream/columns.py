"""Which of a table's columns, or of an object's fields, holds each part of a post."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from moodtide.schemas.events import Event, to_event
from moodtide.schemas.post import BadRecord, Post
from moodtide.schemas.times import AMBIGUOUS, Clock

# In lower case, without spaces or marks. The first that is present is taken.
_USUAL = {
    "text": """fulltext text tweettext tweet tweets content body message posttext commenttext
        reviewtext comment review post 微博正文 正文 微博内容 评论内容 内容 文本 评论""",
    "id": "id idstr tweetid statusid commentid reviewid messageid postid 微博id",
    "created_at": """fullcreatedat createdat createdatetime datetime timestamp createdutc created
        createdtime publishedat published postedat tweetcreated date time
        完整日期 发布时间 日期 时间""",
    "author": "author screenname username user handle nickname 用户昵称 作者 昵称",
    "lang": "lang language",
    "images": "images image imageurl imageurls photos photo 图片",
    "repost": "repost isrepost isretweet",
    "url": "url permalink link tweeturl posturl 链接",
}
_NAMES = {
    name: _USUAL.get(name, name.replace("_", "")).split()
    for name in (*Post.model_fields, "deleted")
}
_CERTAIN_TEXT = {"fulltext", "text", "微博正文"}
_MARKS = re.compile(r"[\W_]+")


@dataclass(frozen=True)
class Layout:
    """What the user has said about a source."""

    chosen: tuple[tuple[str, str], ...] = ()  # a field, and its column or "" for none
    clock: Clock = field(default_factory=Clock)
    platform: str | None = None  # for posts that name none


class NoColumn(Exception):
    """The message lists the columns, and names the flag that picks one."""


FLAGS = {"text": "--text-column", "id": "--id-column", "created_at": "--time-column"}


def plain_name(name: object) -> str:
    return _MARKS.sub("", str(name)[:200].lower())


def recognised(names: Collection[object], layout: Layout) -> set[str]:
    """The fields that those columns could fill."""
    wanted = _NAMES | {name: [plain_name(column)] for name, column in layout.chosen if column}
    present = set(map(plain_name, names))
    return {name for name, usual in wanted.items() if present.intersection(usual)}


def has_post(record: Mapping[Any, Any], layout: Layout) -> bool:
    try:
        return bool(find(tuple(record), layout.chosen))
    except NoColumn:
        return False


@lru_cache(maxsize=64)
def find(names: tuple[Any, ...], chosen: tuple[tuple[str, str], ...]) -> dict[str, Any]:
    """The column of each field that has one. `time` is a clock's column beside a date's."""
    present = {plain_name(name): name for name in reversed(names)}
    present |= {plain_name(name): name for name in names if name in _NAMES}
    found = {name: [each for each in usual if each in present] for name, usual in _NAMES.items()}
    if found["id"] == ["postid"] and any("comment" in name for name in present):
        found["id"] = []  # it is the parent's, which many rows share
    listing = ", ".join(repr(str(name)[:30]) for name in names[:40]) or "none"
    for name, column in chosen:
        if column and plain_name(column) not in present:
            raise NoColumn(f"{FLAGS[name]} {column!r} is not there; its fields are {listing}")
        found[name] = [plain_name(column)] if column else []
    advice = f"its fields are {listing}; name one with --text-column"
    if not (found["text"] or found["images"] or found["deleted"]):
        raise NoColumn(f"a post needs a 'text' or an 'images' field; {advice}")
    if len(found["text"]) > 1 and found["text"][0] not in _CERTAIN_TEXT:
        raise NoColumn(f"several could be the text; {advice}")
    columns = {name: present[options[0]] for name, options in found.items() if options}
    return columns | (
        {"time": present["time"]} if found["created_at"][:2] == ["date", "time"] else {}
    )


def event_of(record: Any, layout: Layout) -> Event:
    if not isinstance(record, dict):
        return to_event(record)
    try:
        columns = find(tuple(record), layout.chosen)
    except NoColumn as problem:
        id_ = to_event({"text": "", "id": record.get("id")})
        return BadRecord(str(problem), id=getattr(id_, "id", None))
    fields = {name: record[column] for name, column in columns.items()}
    if (clock := fields.pop("time", None)) and ":" not in str(fields["created_at"]):
        fields["created_at"] = f"{fields['created_at']} {clock}"
    if layout.platform and not fields.get("platform"):
        fields["platform"] = layout.platform
    event = to_event(fields, layout.clock)
    if isinstance(event, BadRecord) and AMBIGUOUS not in event.reason and not layout.chosen:
        # `user` may be an object and `time` a duration. A wrong guess must not cost the post.
        wrong = {problem.partition(":")[0] for problem in event.reason.split("; ")} - {"text", "id"}
        wrong = {
            name for name in wrong & columns.keys() if plain_name(columns[name]) != plain_name(name)
        }
        if wrong and ("created_at" not in wrong or plain_name(columns["created_at"]) == "time"):
            return to_event({n: v for n, v in fields.items() if n not in wrong}, layout.clock)
    return event

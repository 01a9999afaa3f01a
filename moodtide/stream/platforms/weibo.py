"""The Weibo crawlers: weibo-crawler's JSON and CSV, weibo-search and MediaCrawler."""

import re
from collections.abc import Iterator
from datetime import timedelta, timezone
from typing import Any

from moodtide.stream.platforms.markup import plain

Json = dict[str, Any]
CHINA = timezone(timedelta(hours=8))
_HTML = re.compile(r"<(?:a|span|br|img)\b[^<>]*>")
_CHAIN = re.compile(r"//\s?@")
# Each needs one name from both sets.
_SHAPES = (
    ({"text"}, {"full_created_at", "attitudes_count", "bid"}),
    ({"screen_name"}, {"pics"}),
    ({"微博正文"}, {"id", "发布时间"}),
    ({"正文"}, {"完整日期", "原始图片url", "是否原创", "bid"}),
    ({"note_id"}, {"create_date_time"}),
)


def claims(record: Json) -> bool:
    if isinstance(record.get("weibo"), list):
        return True
    names = record.keys()
    return any(not (names.isdisjoint(one) or names.isdisjoint(other)) for one, other in _SHAPES)


def read(record: Json) -> Iterator[Json]:
    if isinstance(record.get("weibo"), list):
        author = {"nickname": (record.get("user") or {}).get("screen_name")}
        yield from (_post(author | each) for each in record["weibo"])
    else:
        yield _post(record)


def _post(row: Json) -> Json:
    def first(*names: str, of: Json = row) -> Any:
        return next((of[name] for name in names if of.get(name) not in (None, "")), None)

    text, source = _text(first("text", "正文", "微博正文", "content")), row.get("retweet") or {}
    if passed_on := _text(source.get("text") or row.get("源微博正文")):
        # As Weibo itself shows a repost, so that only the author's own words are scored.
        name = re.sub(r"[^\w-]", "_", source.get("screen_name") or first("源用户昵称") or "weibo")
        text += f"//@{name[:30]}:{passed_on}"
    copied = (
        source or first("retweet_id") or str(row.get("是否原创")).lower() in ("false", "0", "否")
    )
    pictures = first("pics", "原始图片url", "微博图片url") or ()
    if isinstance(pictures, str):
        pictures = re.findall(r"""https?://[^\s,'"\]]+""", pictures)
    id_, post_id = first("comment_id", "id", "note_id"), first("id", "note_id")
    return {
        "platform": "weibo",
        "id": id_.strip() if isinstance(id_, str) else id_,
        "created_at": first(
            *("full_created_at", "完整日期", "create_date_time", "created_at", "日期", "发布时间")
        ),
        "author": first("screen_name", "用户昵称", "nickname"),
        "author_id": first("user_id"),
        "text": text,
        "images": pictures,
        "repost": bool(copied or passed_on or _CHAIN.search(text)),
        "url": first("note_url")
        or (post_id and f"https://m.weibo.cn/detail/{str(post_id).strip()}"),
    }


def _text(value: Any) -> str:
    text = "" if value is None else str(value)
    return plain(text) if _HTML.search(text) else text

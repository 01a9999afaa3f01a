"""Twitter API v1.1."""

from collections.abc import Iterator
from typing import Any

from moodtide.stream.platforms import x
from moodtide.stream.platforms.x import Json

_NOTICES = {
    *("delete", "limit", "warning", "disconnect", "scrub_geo", "status_withheld", "user_withheld"),
    *("user_delete", "user_undelete", "user_suspend", "user_unsuspend", "user_protect"),
    *("user_unprotect", "friends", "friends_str"),
}


def claims(record: Json) -> bool:
    if "id_str" in record:
        nested = any(isinstance(record.get(name), dict) for name in ("user", "entities"))
        return nested and ("text" in record or "full_text" in record)
    if len(record) == 1 and isinstance(record.get("tweet"), dict):  # from an account's archive
        return True
    is_notice = len(record) == 1 and record.keys() <= _NOTICES
    return is_notice or {"event", "source", "target"} <= record.keys()


def read(record: Json) -> Iterator[Any]:
    item = record["tweet"] if record.keys() == {"tweet"} else record
    if "id_str" not in item:
        yield x.compliance(item)
        return
    said = item.get("retweeted_status") or item
    whole, user = said.get("extended_tweet") or said, item.get("user") or {}
    entities = (
        each.get(name) or {} for each in (whole, said) for name in ("extended_entities", "entities")
    )
    media = next((each["media"] for each in entities if each.get("media")), ())
    yield x.post(
        item,
        item["id_str"],
        (item.get("edit_history") or {}).get("edit_tweet_ids", ()),
        user.get("screen_name"),
        text=whole["full_text"] if "full_text" in whole else whole["text"],
        author_id=user.get("id_str") or user.get("id"),
        images=[each["media_url_https"] for each in media],
        repost=said is not item,
    )

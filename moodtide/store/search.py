"""The full-text index behind the text filter: a tsvector in Postgres, FTS5 in SQLite.

It holds a digest of each word. So no word needs quoting, and none outlives its post in the index.
A post's accounts and other ids are entered as words too, for erasing.
"""

import hashlib
from collections.abc import Iterable, Mapping
from functools import lru_cache

import regex
import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import TSQUERY, TSVECTOR

from moodtide.schemas.errors import Refusal
from moodtide.schemas.post import Post
from moodtide.store import dialects
from moodtide.text.folding import folded
from moodtide.text.query import AllOf, AnyOf, Query

words = sa.table(
    "words",
    sa.column("rowid", sa.BigInteger),
    sa.column("terms", sa.Text().with_variant(TSVECTOR(), "postgresql")),
)
_WORD = regex.compile(r"[\p{L}\p{M}--\p{Han}]{1,60}|\d{1,60}|[\p{Han}\p{So}#@+$]", regex.V1)
_CAMEL_TAG = regex.compile(r"(?<=[#@])(?=\w{0,100}\p{Ll}\p{Lu})\w{1,100}")
_HUMP = regex.compile(r"(?<=\p{Ll})(?=\p{Lu})")


@lru_cache(maxsize=32_768)
def _digest(word: str) -> str:
    return hashlib.blake2s(word.encode(), digest_size=5).hexdigest()


def _digests(text: str) -> list[str]:
    return list(map(_digest, _WORD.findall(text.lower(), concurrent=False)))


def name_word(platform: str, name: str) -> str:
    return _digest.__wrapped__(f"{platform}\0{name}")


def enter(connection: sa.Connection, posts: Mapping[int, Post]) -> None:
    postgres, rows = dialects.is_postgres(connection), []
    for key, post in posts.items():
        text = folded(post.text)
        for tag in _CAMEL_TAG.findall(text, concurrent=False):
            text += " " + _HUMP.sub(" ", tag)
        found = _digests(text)
        found += (name_word(post.platform, name) for name in (*post.accounts, *post.aliases))
        if postgres:
            found = [f"{word}:{at}" for at, word in enumerate(found, 1)]
        rows.append({"rowid": key, "terms": " ".join(found)})
    if not postgres:
        remove(connection, list(posts))  # left by a DELETE of the user's own, since keys come round
    dialects.add_rows(connection, words, rows)


def remove(connection: sa.Connection, keys: list[int]) -> None:
    connection.execute(words.delete().where(dialects.among(words.c.rowid, keys)))


def matches(connection: sa.Connection, query: Query) -> sa.ColumnElement[bool]:
    return _matches(connection, _written(query, dialects.is_postgres(connection)))


def naming(connection: sa.Connection, names: Iterable[tuple[str, str]]) -> sa.Select[int]:
    """The keys of posts that may have one of these accounts or other ids, by platform."""
    joint = " | " if dialects.is_postgres(connection) else " OR "
    wanted = joint.join(name_word(*name) for name in names)
    return sa.select(words.c.rowid).where(_matches(connection, wanted))


def _matches(connection: sa.Connection, written: str) -> sa.ColumnElement[bool]:
    if dialects.is_postgres(connection):
        return words.c.terms.bool_op("@@")(sa.cast(written, TSQUERY))
    return words.c.terms.bool_op("MATCH")(written)


def _written(query: Query, postgres: bool) -> str:
    either, both, without, then = (
        (" | ", " & ", " & !", " <-> ") if postgres else (" OR ", " AND ", " NOT ", " + ")
    )
    match query:
        case AnyOf(parts):
            return f"({either.join(_written(part, postgres) for part in parts)})"
        case AllOf(wanted, unwanted):
            kept = f"({both.join(_written(part, postgres) for part in wanted)})"
            return f"({kept}{without}{_written(AnyOf(unwanted), postgres)})" if unwanted else kept
    if not (found := _digests(folded(query))):
        raise Refusal(f"The text filter finds words and emoji, and {query!r} has neither.")
    return f"({then.join(found)})"

"""The full-text index behind the text filter: a tsvector in Postgres, FTS5 in SQLite.

It holds a digest of each word. So no word needs quoting, and none outlives its post in the index.
A post's hour, day, topics and filters are entered as words too, so that the index alone narrows a
search, with no join to plan. So are its accounts and other ids, for erasing.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import lru_cache

import regex
import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import TSQUERY, TSVECTOR

from moodtide.schemas.errors import Refusal
from moodtide.schemas.post import Identity, Post
from moodtide.schemas.tables import DAY, HOUR
from moodtide.store import dialects
from moodtide.store.rows import Row
from moodtide.text.folding import folded
from moodtide.text.query import AllOf, AnyOf, Query

_MOST_WORDS = 50_000  # a tsvector holds a megabyte
_MOST_TIMES = 100  # past this many days, naming each would cost more than it saves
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


def name_word(platform: str, name: str | None) -> str:
    return _digest.__wrapped__(f"{platform}\0{name}")


def tag(field: str, value: object) -> str:
    return _digest(f"{field}={value}")


def enter(connection: sa.Connection, posts: Mapping[int, Post], facts: Iterable[Row]) -> None:
    postgres, rows, tags = dialects.is_postgres(connection), [], defaultdict(list)
    for fact in facts:
        if fact["topic"]:
            tags[fact["post_key"]].append(tag("topic", fact["topic"]))
        else:
            tags[fact["post_key"]] += (tag(name, fact[name]) for name in ("lang", "platform"))
            tags[fact["post_key"]] += f"h{fact['time'] // HOUR}", f"d{fact['time'] // DAY}"
    for key, post in posts.items():
        text = folded(post.text)
        for joined in _CAMEL_TAG.findall(text, concurrent=False):
            text += " " + _HUMP.sub(" ", joined)
        found = _digests(text)
        if len(found) > _MOST_WORDS:
            found = list(dict.fromkeys(found))[:_MOST_WORDS]
        found += tags[key]
        found += (name_word(post.platform, name) for name in (*post.accounts, *post.aliases))
        if postgres:
            found = [f"{word}:{at}" for at, word in enumerate(found, 1)]
        rows.append({"rowid": key, "terms": " ".join(found)})
    if not postgres:
        remove(connection, list(posts))  # left by a DELETE of the user's own, since keys come round
    dialects.add_rows(connection, words, rows)


def remove(connection: sa.Connection, keys: list[int]) -> None:
    connection.execute(words.delete().where(dialects.among(words.c.rowid, keys)))


def matches(
    connection: sa.Connection, query: Query, tags: list[str], since: int, until: int
) -> sa.Select[int]:
    """The keys of the posts that match and have all the tags, from about that time."""
    postgres = dialects.is_postgres(connection)
    either, both, *_ = _operators(postgres)
    letter, step = ("h", HOUR) if until - since <= 2 * DAY else ("d", DAY)
    times = range(since // step, max(until - 1, since) // step + 1)
    if len(times) <= _MOST_TIMES:
        tags = [*tags, f"({either.join(f'{letter}{each}' for each in times)})"]
    return _matches(connection, both.join([_written(query, postgres), *tags]))


def naming(connection: sa.Connection, names: Iterable[Identity]) -> sa.Select[int]:
    """The keys of posts that may have one of these accounts or other ids, by platform."""
    either, *_ = _operators(dialects.is_postgres(connection))
    wanted = either.join(name_word(*name) for name in names)
    return _matches(connection, wanted)


def _matches(connection: sa.Connection, written: str) -> sa.Select[int]:
    if dialects.is_postgres(connection):
        return sa.select(words.c.rowid).where(
            words.c.terms.bool_op("@@")(sa.cast(written, TSQUERY))
        )
    return sa.select(words.c.rowid).where(words.c.terms.bool_op("MATCH")(written))


def _operators(postgres: bool) -> tuple[str, str, str, str]:
    return (" | ", " & ", " & !", " <-> ") if postgres else (" OR ", " AND ", " NOT ", " + ")


def _written(query: Query, postgres: bool) -> str:
    either, both, without, then = _operators(postgres)
    match query:
        case AnyOf(parts):
            return f"({either.join(_written(part, postgres) for part in parts)})"
        case AllOf(wanted, unwanted):
            kept = f"({both.join(_written(part, postgres) for part in wanted)})"
            return f"({kept}{without}{_written(AnyOf(unwanted), postgres)})" if unwanted else kept
    if not (found := _digests(folded(query))):
        raise Refusal(f"The text filter finds words and emoji, and {query!r} has neither.")
    return f"({then.join(found)})"

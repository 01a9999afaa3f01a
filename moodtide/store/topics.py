"""Saved topics, and the pass that brings stored posts into a new one."""

from collections.abc import Iterator
from functools import lru_cache

import sqlalchemy as sa
from pydantic import BaseModel

from moodtide.schemas import limits
from moodtide.schemas.errors import NotFound, Refusal
from moodtide.schemas.post import storable
from moodtide.schemas.tables import counts, facts, posts, topics
from moodtide.store import counting, dialects, reading
from moodtide.store.database import transaction
from moodtide.store.facts import EVERYTHING
from moodtide.text.query import parse
from moodtide.text.terms import Haystack
from moodtide.text.topics import Topic, Topics

_SCANNED, _RECOUNTED = 2000, 200  # at a time; writers wait only for the second


class SavedTopic(BaseModel):
    key: int
    name: str
    query: str
    unread: int  # about how many stored posts it has yet to look at


def listing(connection: sa.Connection) -> list[SavedTopic]:
    query = topics.select().where(topics.c.key != EVERYTHING).order_by(topics.c.key)
    return [SavedTopic(**row) for row in connection.execute(query).mappings()]


def named(connection: sa.Connection, name: str) -> SavedTopic:
    if not (topic := _find(connection, name)):
        raise NotFound(f"There is no topic called {name!r}.")
    return topic


def current(connection: sa.Connection) -> Topics:
    query = sa.select(topics.c.key, topics.c.query).where(topics.c.key != EVERYTHING)
    return _parsed(frozenset((key, source) for key, source in connection.execute(query)))


def add(engine: sa.Engine, name: str, query: str) -> SavedTopic:
    """Writers use it from their next batch. `catch_up` does the posts from before."""
    name, query = " ".join(storable(name).split()), storable(query).strip()
    if not (0 < len(name) <= limits.TOPIC_NAME_CHARACTERS and name.isprintable()):
        raise Refusal(f"A topic's name has 1 to {limits.TOPIC_NAME_CHARACTERS} visible characters.")
    parse(query)
    with transaction(engine, writes=True) as connection:
        dialects.enter(connection, alone=True)
        if not (same := _find(connection, name)):
            last = sa.select(sa.func.coalesce(sa.func.max(posts.c.key), 0)).scalar_subquery()
            connection.execute(topics.insert().values(name=name, query=query, unread=last))
            counting.touch(connection)
        elif same.query != query:
            raise Refusal(
                f"There is a topic called {same.name!r}. Remove it first, or rename this."
            )
        return named(connection, name)


def remove(engine: sa.Engine, name: str) -> None:
    with transaction(engine, writes=True) as connection:
        dialects.enter(connection, alone=True)
        key = named(connection, name).key
        for column in facts.c.topic, counts.c.topic, topics.c.key:
            connection.execute(column.table.delete().where(column == key))
        counting.touch(connection)


def catch_up(engine: sa.Engine, key: int | None = None) -> Iterator[int]:
    """Reads stored posts for that topic or any, newest first. Each step gives what is left.

    It may be stopped at any step, and several processes may do it at once.
    """
    behind = topics.select().where(topics.c.unread > 0).order_by(topics.c.unread.desc())
    while True:
        with transaction(engine) as connection:
            waiting = [row for row in connection.execute(behind) if key in (None, row.key)]
            if not waiting:
                return
            top = waiting[0].unread
            query = sa.select(posts.c.key, posts.c.text).where(posts.c.key <= top)
            page = connection.execute(query.order_by(posts.c.key.desc()).limit(_SCANNED)).all()
        left = page[-1].key - 1 if len(page) == _SCANNED else 0
        reached = [row for row in waiting if row.unread > left]
        wanted = _parsed(frozenset((row.key, row.query) for row in reached if row.query))
        every = any(row.key == EVERYTHING for row in reached)
        keys = [row.key for row in page if every or wanted.of(Haystack(row.text))]
        for at in range(0, len(keys), _RECOUNTED):
            with transaction(engine, writes=True) as connection:
                dialects.enter(connection, alone=True)
                recount(connection, keys[at : at + _RECOUNTED])
        with transaction(engine, writes=True) as connection:
            dialects.enter(connection, alone=True)
            done = topics.c.key.in_([row.key for row in reached]), topics.c.unread > left
            connection.execute(topics.update().where(*done).values(unread=left))
            counting.touch(connection)
        yield left


def recount(connection: sa.Connection, keys: list[int]) -> None:
    """The caller must be alone in the store."""
    counting.take_out(connection, keys)
    counting.count(connection, reading.load(connection, keys), current(connection))


def _find(connection: sa.Connection, name: str) -> SavedTopic | None:
    wanted = " ".join(name.split()).casefold()
    return next((each for each in listing(connection) if each.name.casefold() == wanted), None)


@lru_cache(maxsize=4)
def _parsed(saved: frozenset[tuple[int, str]]) -> Topics:
    return Topics(Topic(key, query) for key, query in saved)

"""Deletions, removed accounts and retention. What has gone leaves a digest, and stays gone."""

import hashlib
import time
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime

import sqlalchemy as sa

from moodtide.schemas.events import AccountChange, Change, Deletion
from moodtide.schemas.post import Identity, Post
from moodtide.schemas.tables import erased, facts, posts, rejected
from moodtide.store import counting, dialects, reading, search
from moodtide.store.database import transaction
from moodtide.store.facts import EVERYTHING

_AT_ONCE = 1000


def gone(connection: sa.Connection, given: Collection[Post]) -> set[Identity]:
    """Those that may not be stored."""
    if not connection.scalar(sa.select(erased.c.digest).limit(1)):
        return set()
    marks = [
        (post, _digest(kind, post.platform, name))
        for post in given
        for kind, names in (("post", post.ids), ("account", post.accounts))
        for name in names
    ]
    query = erased.select().where(dialects.among(erased.c.digest, [mark for _, mark in marks]))
    found = {row.digest: row for row in connection.execute(query)}
    return {
        post.identity
        for post, mark in marks
        if (row := found.get(mark))
        and (row.restored_at is None or _seconds(post.created_at) < row.removed_at)
    }


def apply(connection: sa.Connection, changes: Sequence[Change]) -> None:
    """The caller must be alone in the store."""
    deleted = {each.identity for each in changes if isinstance(each, Deletion)}
    removed = {
        each.identity
        for each in changes
        if isinstance(each, AccountChange) and _takes_effect(connection, each)
    }
    doomed = {stored.key: name for name, stored in reading.find(connection, deleted).items()}
    if deleted or removed:
        columns = posts.c["key", "platform", "id", "author", "author_id", "aliases"]
        named = dialects.one_of(posts.c.key, search.naming(connection, deleted | removed))
        for row in connection.execute(sa.select(*columns).where(named)):
            accounts = {(row.platform, name) for name in (row.author, row.author_id)}
            if accounts & removed or any((row.platform, n) in deleted for n in row.aliases or ()):
                doomed[row.key] = row.platform, row.id
    counting.take_out(connection, list(doomed))
    _drop(connection, list(doomed), {*deleted, *doomed.values()})


def prune(engine: sa.Engine, before: datetime) -> Iterator[int]:
    """Drops the posts from before then, and leaves their counts. Each step gives how many."""
    old = sa.select(facts.c.post_key).where(
        *(facts.c.topic == EVERYTHING, facts.c.kind == "post", facts.c.name == ""),
        facts.c.time < int(before.timestamp()),
    )
    query = sa.select(*posts.c["key", "platform", "id"]).where(
        dialects.one_of(posts.c.key, old.order_by(facts.c.time).limit(_AT_ONCE))
    )
    while True:
        with transaction(engine, writes=True) as connection:
            dialects.enter(connection, alone=True)
            if not (page := connection.execute(query).all()):
                connection.execute(rejected.delete().where(rejected.c.rejected_at < before))
                return
            keys = [row.key for row in page]
            search.remove(connection, keys)
            _drop(connection, keys, {(row.platform, row.id) for row in page})
            counting.touch(connection)
        yield len(page)
        if engine.name == "sqlite":
            time.sleep(0.1)  # its writers do not queue: they look this often


def _takes_effect(connection: sa.Connection, change: AccountChange) -> bool:
    """Notes the change, and tells whether it is a removal that has not been seen before."""
    digest, when = _digest("account", *change.identity), _seconds(change.created_at) or time.time()
    mine = erased.c.digest == digest
    known = connection.execute(erased.select().where(mine)).first()
    if known and when <= max(known.removed_at, known.restored_at or 0):
        return False
    if change.deleted:
        connection.execute(erased.delete().where(mine))
        connection.execute(erased.insert().values(digest=digest, removed_at=when))
    elif known:
        connection.execute(erased.update().where(mine).values(restored_at=when))
    return change.deleted


def _drop(connection: sa.Connection, keys: list[int], names: Collection[Identity]) -> None:
    connection.execute(posts.delete().where(dialects.among(posts.c.key, keys)))
    if marks := [{"digest": _digest("post", *name)} for name in names]:
        insert, parameters = dialects.insert_many(connection, erased, marks)
        connection.execute(insert.on_conflict_do_nothing(), parameters)


def _digest(kind: str, platform: str, name: str | None) -> str:
    return hashlib.sha256(f"{kind}\0{platform}\0{name}".encode()).hexdigest()[:24]


def _seconds(when: datetime | None) -> float:
    return when.timestamp() if when else 0

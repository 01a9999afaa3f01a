"""Stored posts and their results, by key."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from moodtide.schemas.analysis import Analysis
from moodtide.schemas.corrections import Correction, corrected
from moodtide.schemas.position import Position, supersedes
from moodtide.schemas.post import Identity, Post
from moodtide.schemas.tables import aspects, corrections, posts, predicted_emoji
from moodtide.store import rows
from moodtide.store.dialects import among
from moodtide.store.facts import Counted

ARRIVED = sa.func.coalesce(posts.c.arrived_at, posts.c.analysed_at)


class Version(NamedTuple):
    edited_at: datetime | None
    position: Position | None

    def outranks(self, incoming: Version) -> bool:
        """The later edit wins, whenever it came. Between equals, the later in Kafka does."""
        if self.edited_at and incoming.edited_at and self.edited_at != incoming.edited_at:
            return self.edited_at > incoming.edited_at
        if self.edited_at != incoming.edited_at:
            return incoming.edited_at is None
        return supersedes(self.position, incoming.position)


class Stored(NamedTuple):
    key: int
    digest: str | None
    model_version: str
    version: Version
    arrived_at: datetime
    live: bool


def find(connection: sa.Connection, identities: Collection[Identity]) -> dict[Identity, Stored]:
    columns = posts.c["platform", "id", "key", "digest", "model_version", "live", "edited_at"]
    query = sa.select(*columns, posts.c.kafka_position, ARRIVED.label("arrived")).where(
        among(posts.c.platform, {platform for platform, _ in identities}),
        among(posts.c.id, {id_ for _, id_ in identities}),
    )
    found = {}
    for row in connection.execute(query):
        place = Position.parse(row.kafka_position) if row.kafka_position else None
        version = Version(row.edited_at and rows.in_utc(row.edited_at), place)
        if (row.platform, row.id) in identities:
            found[row.platform, row.id] = Stored(
                row.key, row.digest, row.model_version, version, rows.in_utc(row.arrived), row.live
            )
    return found


def analyses(connection: sa.Connection, keys: Collection[int]) -> dict[int, Analysis]:
    """As the model gave them."""
    columns = (column for column in posts.c if column.name not in ("text", "images"))
    found = connection.execute(sa.select(*columns).where(among(posts.c.key, keys)))
    return _analyses(connection, found.mappings().all())


def load(connection: sa.Connection, keys: Sequence[int]) -> list[Counted]:
    """Those that exist, in the order asked for, with their corrections applied."""
    query = sa.select(posts, ARRIVED.label("arrived")).where(among(posts.c.key, keys))
    found = {row["key"]: row for row in connection.execute(query).mappings()}
    results, changes = _analyses(connection, list(found.values())), corrections_of(connection, keys)

    def counted(key: int, row: rows.Row, post: Post) -> Counted:
        result = corrected(results[key], post.text, changes[key])
        return Counted(key, post, result, rows.in_utc(row["arrived"]), row["live"])

    return [counted(key, found[key], rows.to_post(found[key])) for key in keys if key in found]


def corrections_of(connection: sa.Connection, keys: Collection[int]) -> dict[int, list[Correction]]:
    changes = _children(connection, corrections, keys)
    return defaultdict(list, {key: list(map(rows.to_correction, changes[key])) for key in changes})


def _analyses(connection: sa.Connection, page: Sequence[rows.Row]) -> dict[int, Analysis]:
    keys = [row["key"] for row in page]
    terms, emoji = (_children(connection, table, keys) for table in (aspects, predicted_emoji))
    return {
        key: rows.to_analysis(row, terms[key], emoji[key])
        for key, row in zip(keys, page, strict=True)
    }


def _children(
    connection: sa.Connection, table: sa.Table, keys: Collection[int]
) -> dict[int, list[rows.Row]]:
    query = table.select().where(among(table.c.post_key, keys)).order_by(*table.primary_key)
    by_post: dict[int, list[rows.Row]] = defaultdict(list)
    for row in connection.execute(query).mappings() if keys else ():
        by_post[row["post_key"]].append(row)
    return by_post

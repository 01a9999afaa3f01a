"""Writes results, and reads them back."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import sqlalchemy as sa

from moodtide.schemas.analysis import Analysis
from moodtide.schemas.position import Position, supersedes
from moodtide.schemas.post import BadRecord, Identity, Post
from moodtide.schemas.tables import aspects, cursors, posts, predicted_emoji, rejected
from moodtide.store import dialects, rows
from moodtide.store.database import connect, transaction

_PAGE = 100


@dataclass(frozen=True, slots=True)
class Stored:
    key: int
    digest: str | None
    model_version: str
    position: Position | None


class Store:
    def __init__(self, address: str, create: bool = True) -> None:
        self.engine = connect(address, create)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.engine.dispose()

    def find(self, identities: Collection[Identity]) -> dict[Identity, Stored]:
        with transaction(self.engine) as connection:
            return _find(connection, identities)

    def analyses(self, keys: Collection[int]) -> dict[int, Analysis]:
        if not keys:
            return {}
        columns = (column for column in posts.c if column.name not in ("text", "images"))
        with transaction(self.engine) as connection:
            found = connection.execute(sa.select(*columns).where(posts.c.key.in_(keys)))
            return _analyses(connection, found.mappings().all())

    def write(
        self,
        results: Sequence[tuple[Post, Analysis]],
        bad: Sequence[BadRecord] = (),
        positions: Mapping[Identity, Position | None] | None = None,
    ) -> None:
        """One transaction. A post that is there is replaced, unless it is the later in Kafka."""
        with transaction(self.engine, writes=True) as connection:
            if results:
                _write_posts(connection, results, positions or {})
            if bad:
                insert = dialects.insert(connection, rejected).on_conflict_do_nothing()
                values = sorted(map(rows.rejected_row, bad), key=lambda row: row["source"])
                connection.execute(insert, values)

    def results(self) -> Iterator[tuple[Post, Analysis]]:
        """Every post, in the order in which it was first stored, a page at a time."""
        with transaction(self.engine) as connection:
            for page in _pages(connection, posts):
                results = _analyses(connection, page)
                yield from ((rows.to_post(row), results[row["key"]]) for row in page)

    def rejections(self) -> Iterator[BadRecord]:
        with transaction(self.engine) as connection:
            for page in _pages(connection, rejected):
                yield from map(rows.to_bad_record, page)

    def cursor(self, name: str) -> Any:
        """What a job saved of its progress, or None."""
        with transaction(self.engine) as connection:
            return connection.scalar(sa.select(cursors.c.value).where(cursors.c.name == name))

    def set_cursor(self, name: str, value: Any) -> None:
        """None forgets it."""
        with transaction(self.engine, writes=True) as connection:
            if value is None:
                connection.execute(cursors.delete().where(cursors.c.name == name))
            else:
                insert = dialects.insert(connection, cursors).values(name=name, value=value)
                connection.execute(
                    insert.on_conflict_do_update(None, ["name"], set_={"value": value})
                )


def _find(connection: sa.Connection, identities: Collection[Identity]) -> dict[Identity, Stored]:
    columns = posts.c["platform", "id", "key", "digest", "model_version", "kafka_position"]
    query = sa.select(*columns).where(
        dialects.among(connection, posts.c.platform, {platform for platform, _ in identities}),
        dialects.among(connection, posts.c.id, {id_ for _, id_ in identities}),
    )
    return {
        (platform, id_): Stored(key, digest, version, Position.parse(at) if at else None)
        for platform, id_, key, digest, version, at in connection.execute(query)
        if (platform, id_) in identities
    }


def _write_posts(
    connection: sa.Connection,
    results: Sequence[tuple[Post, Analysis]],
    positions: Mapping[Identity, Position | None],
) -> None:
    latest = {post.identity: (post, result) for post, result in results}
    dialects.lock(connection, list(map(str, latest)))
    before = _find(connection, latest)
    for identity, stored in before.items():
        if supersedes(stored.position, positions.get(identity)):
            del latest[identity]
    if not latest:
        return
    values = [rows.post_row(*pair, positions.get(identity)) for identity, pair in latest.items()]
    insert, parameters = dialects.insert_many(connection, posts, values)
    upsert = insert.on_conflict_do_update(
        index_elements=["platform", "id"],
        set_={name: insert.excluded[name] for name in values[0]},
    ).returning(posts.c.key, posts.c.platform, posts.c.id)
    written = connection.execute(upsert, parameters)
    by_key = {key: latest[platform, id_][1] for key, platform, id_ in written}
    replaced = [stored.key for identity, stored in before.items() if identity in latest]
    for table, rows_of in (aspects, rows.aspect_rows), (predicted_emoji, rows.emoji_rows):
        if replaced:
            connection.execute(table.delete().where(table.c.post_key.in_(replaced)))
        if values := [row for key, result in by_key.items() for row in rows_of(key, result)]:
            connection.execute(*dialects.insert_many(connection, table, values))


def _pages(connection: sa.Connection, table: sa.Table) -> Iterator[Sequence[sa.RowMapping]]:
    query, last = table.select().order_by(table.c.key).limit(_PAGE), 0
    while page := connection.execute(query.where(table.c.key > last)).mappings().all():
        yield page
        last = page[-1]["key"]


def _analyses(connection: sa.Connection, page: Sequence[rows.Row]) -> dict[int, Analysis]:
    keys = [row["key"] for row in page]
    terms, emoji = (_children(connection, table, keys) for table in (aspects, predicted_emoji))
    return {
        key: rows.to_analysis(row, terms[key], emoji[key])
        for key, row in zip(keys, page, strict=True)
    }


def _children(
    connection: sa.Connection, table: sa.Table, keys: list[int]
) -> dict[int, list[rows.Row]]:
    query = table.select().where(table.c.post_key.in_(keys)).order_by(*table.primary_key)
    by_post: dict[int, list[rows.Row]] = defaultdict(list)
    for row in connection.execute(query).mappings():
        by_post[row["post_key"]].append(row)
    return by_post

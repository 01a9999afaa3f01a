"""Writes results, and reads them back."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Self

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from moodtide.schemas.analysis import Analysis
from moodtide.schemas.post import BadRecord, Post, storable
from moodtide.schemas.tables import aspects, posts, predicted_emoji, rejected
from moodtide.store import rows
from moodtide.store.database import connect, transaction

Identity = tuple[str, str | None]  # platform and id
_PAGE = 100


class Store:
    def __init__(self, address: str, create: bool = True) -> None:
        self.engine = connect(address, create)
        self._insert = postgresql.insert if self.engine.name == "postgresql" else sqlite.insert

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.engine.dispose()

    def current(self, batch: Sequence[Post], model_version: str) -> dict[Identity, str]:
        """The status of each post that is stored as it is now, scored by this model."""
        digests = {(post.platform, post.id): post.digest() for post in batch}
        query = sa.select(posts.c.platform, posts.c.id, posts.c.digest, posts.c.status).where(
            posts.c.platform.in_({post.platform for post in batch}),
            posts.c.id.in_({post.id for post in batch}),
            posts.c.model_version == model_version,
        )
        with transaction(self.engine) as connection:
            return {
                (platform, id_): status
                for platform, id_, digest, status in connection.execute(query)
                if digest and digests.get((platform, id_)) == digest
            }

    def write(
        self,
        results: Sequence[tuple[Post, Analysis]],
        bad: Sequence[BadRecord] = (),
        source: str = "",
    ) -> None:
        """One transaction. A post that is already there is replaced, with its aspects and emoji."""
        with transaction(self.engine, writes=True) as connection:
            if results:
                self._write_posts(connection, results)
            if bad:
                insert = self._insert(rejected).on_conflict_do_nothing(index_elements=["digest"])
                connection.execute(
                    insert, [_rejected_row(record, storable(source)) for record in bad]
                )

    def _write_posts(
        self, connection: sa.Connection, results: Sequence[tuple[Post, Analysis]]
    ) -> None:
        latest = {(post.platform, post.id): (post, result) for post, result in results}
        if self.engine.name == "postgresql":
            # Two writers that took the same posts in different orders would deadlock. Locking in
            # one order first leaves the rows free to be numbered in the order they came.
            names = sa.func.unnest(
                sa.cast([str(key) for key in latest], sa.ARRAY(sa.Text))
            ).column_valued()
            slots = sa.select(sa.func.hashtext(names).label("slot")).order_by("slot").subquery()
            connection.execute(sa.select(sa.func.pg_advisory_xact_lock(slots.c.slot)))
        insert = self._insert(posts)
        upsert = insert.on_conflict_do_update(
            index_elements=["platform", "id"],
            set_={column.name: column for column in insert.excluded if column.name != "key"},
        ).returning(posts.c.key, posts.c.platform, posts.c.id)
        written = connection.execute(upsert, [rows.post_row(*pair) for pair in latest.values()])
        by_key = {key: latest[platform, id_][1] for key, platform, id_ in written}
        for table, rows_of in (aspects, rows.aspect_rows), (predicted_emoji, rows.emoji_rows):
            connection.execute(table.delete().where(table.c.post_key.in_(by_key)))
            if values := [row for key, result in by_key.items() for row in rows_of(key, result)]:
                connection.execute(table.insert(), values)

    def results(self) -> Iterator[tuple[Post, Analysis]]:
        """Every post, in the order in which it was first stored, a page at a time."""
        with transaction(self.engine) as connection:
            for page in _pages(connection, posts):
                keys = page[0]["key"], page[-1]["key"]
                terms, emoji = (
                    _children(connection, table, *keys) for table in (aspects, predicted_emoji)
                )
                yield from (
                    rows.from_rows(row, terms[row["key"]], emoji[row["key"]]) for row in page
                )

    def rejections(self) -> Iterator[tuple[str, BadRecord]]:
        """Every rejected record, with its source."""
        with transaction(self.engine) as connection:
            for page in _pages(connection, rejected):
                for row in page:
                    yield (
                        row["source"],
                        BadRecord(row["reason"], row["record"], row["line"], row["id"]),
                    )


def _rejected_row(record: BadRecord, source: str) -> rows.Row:
    return {
        "digest": hashlib.sha256(f"{source}\0{record.line}\0".encode() + record.raw).hexdigest()[
            :32
        ],
        "source": source,
        "line": record.line,
        "id": record.id,
        "reason": record.reason,
        "record": record.raw,
        "rejected_at": datetime.now(UTC),
    }


def _pages(connection: sa.Connection, table: sa.Table) -> Iterator[Sequence[sa.RowMapping]]:
    query, last = table.select().order_by(table.c.key).limit(_PAGE), 0
    while page := connection.execute(query.where(table.c.key > last)).mappings().all():
        yield page
        last = page[-1]["key"]


def _children(
    connection: sa.Connection, table: sa.Table, first: int, last: int
) -> dict[int, list[rows.Row]]:
    query = table.select().where(table.c.post_key.between(first, last)).order_by(*table.primary_key)
    by_post: dict[int, list[rows.Row]] = defaultdict(list)
    for row in connection.execute(query).mappings():
        by_post[row["post_key"]].append(row)
    return by_post

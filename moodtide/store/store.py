"""Writes results, and reads them back."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Self

import sqlalchemy as sa
from tqdm import tqdm

from moodtide.schemas.analysis import Analysis
from moodtide.schemas.events import Change
from moodtide.schemas.position import Position
from moodtide.schemas.post import BadRecord, Identity, Post
from moodtide.schemas.tables import cursors, posts, rejected
from moodtide.store import dialects, erasing, reading, rows, topics, writing
from moodtide.store.database import connect, transaction
from moodtide.store.facts import EVERYTHING
from moodtide.store.views import Selection, members, scope_of
from moodtide.text.topics import Topics

_PAGE = 100


class Survey(NamedTuple):
    stored: dict[Identity, reading.Stored]
    gone: set[Identity]  # deleted, or dropped for their age
    topics: Topics


class Store:
    def __init__(self, address: str, create: bool = True) -> None:
        self.engine = connect(address, create)
        uncounted = topics.catch_up(self.engine, EVERYTHING)  # from before the store had figures
        for _ in tqdm(uncounted, "Counting the stored posts", delay=2, unit=" pages", leave=False):
            pass

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.engine.dispose()

    def survey(self, given: Collection[Post]) -> Survey:
        with transaction(self.engine) as connection:
            stored = reading.find(connection, {post.identity for post in given})
            return Survey(stored, erasing.gone(connection, given), topics.current(connection))

    def analyses(self, keys: Collection[int]) -> dict[int, Analysis]:
        if not keys:
            return {}
        with transaction(self.engine) as connection:
            return reading.analyses(connection, keys)

    def write(
        self,
        results: Sequence[tuple[Post, Analysis]],
        bad: Sequence[BadRecord] = (),
        positions: Mapping[Identity, Position | None] | None = None,
        changes: Sequence[Change] = (),
        backfill: bool = False,
    ) -> None:
        """One transaction. A post that is there is replaced, unless it is the later version."""
        if not (results or bad or changes):
            return
        with transaction(self.engine, writes=True) as connection:
            dialects.enter(connection, alone=bool(changes))
            if bad:
                insert = dialects.insert(connection, rejected).on_conflict_do_nothing()
                values = sorted(map(rows.rejected_row, bad), key=lambda row: row["source"])
                connection.execute(insert, values)
            if changes:
                erasing.apply(connection, changes)
            written = writing.write_posts(connection, results, positions or {}, backfill)
            others = {"rejected": len(bad), "deletion": sum(each.deleted for each in changes)}
            writing.note_activity(connection, written, others)

    def results(self, chosen: Selection | None = None) -> Iterator[tuple[Post, Analysis]]:
        """Posts with their corrected results, in the order in which they were first stored."""
        with transaction(self.engine) as connection:
            query: sa.Select[*tuple[Any, ...]] = sa.select(posts.c.key).order_by(posts.c.key)
            if chosen and chosen != Selection():
                query = members(connection, scope_of(connection, chosen), chosen, most=None)
                query = query.order_by(query.selected_columns.post_key)
            for keys in connection.scalars(query.execution_options(yield_per=_PAGE)).partitions():
                yield from ((each.post, each.result) for each in reading.load(connection, keys))

    def rejections(self) -> Iterator[BadRecord]:
        with transaction(self.engine) as connection:
            query = rejected.select().order_by(rejected.c.key).execution_options(yield_per=_PAGE)
            yield from map(rows.to_bad_record, connection.execute(query).mappings())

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

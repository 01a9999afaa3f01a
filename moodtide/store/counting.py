"""Keeps `counts` equal to the sums of `facts`, inside the transaction that changes a post."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

from moodtide.schemas.tables import FILTERS, GRAINS, MEASURES, SUBJECT, counts, facts, revision
from moodtide.store import dialects, search
from moodtide.store.facts import Counted, facts_of
from moodtide.text.topics import Topics

SIZES = 4, 16, 64  # the `posts` from which a count has size 1, 2 and 3
_KEY = *SUBJECT, "grain", "time", *FILTERS


def count(connection: sa.Connection, posts: Sequence[Counted], topics: Topics) -> None:
    """For posts that are not yet counted, or have been taken out."""
    rows = [row for each in posts for row in facts_of(each, topics)]
    whole = [row for row in rows if row["kind"] == "post"]
    dialects.add_rows(connection, facts, whole)
    dialects.add_rows(connection, facts, [row for row in rows if row["kind"] != "post"])
    search.enter(connection, {each.key: each.post for each in posts}, whole)
    _change(connection, [each.key for each in posts], 1)


def take_out(connection: sa.Connection, keys: list[int]) -> None:
    if keys:
        _change(connection, keys, -1)
        connection.execute(_emptied(), dialects.listed(keys))
        connection.execute(facts.delete().where(dialects.among(facts.c.post_key, keys)))
        search.remove(connection, keys)


def touch(connection: sa.Connection) -> None:
    """Tells open pages that something changed. Its row lock lets one writer count at a time."""
    connection.execute(revision.update().values(number=revision.c.number + 1))


def sums(where: sa.ColumnElement[bool], sign: int = 1) -> sa.Select[*tuple[Any, ...]]:
    """The counts that those facts make."""
    totals = {name: sa.func.sum(facts.c[name]) * sign for name in MEASURES}
    cells = _cells(where)
    return cells.group_by(*cells.selected_columns).add_columns(
        *(total.label(name) for name, total in totals.items()), _size(totals["posts"]).label("size")
    )


def _change(connection: sa.Connection, keys: list[int], sign: int) -> None:
    touch(connection)
    connection.execute(_upsert(dialects.is_postgres(connection), sign), dialects.listed(keys))


def _cells(where: sa.ColumnElement[bool]) -> sa.Select[*tuple[Any, ...]]:
    lengths = (sa.select(sa.literal_column(str(n), sa.Integer).label("grain")) for n in GRAINS)
    grains = sa.union_all(*lengths).subquery()
    start = (facts.c.time // grains.c.grain * grains.c.grain).label("start")
    cell = sa.select(*facts.c[SUBJECT], grains.c.grain, start, *facts.c[FILTERS])
    return cell.join_from(facts, grains, sa.true()).where(where)


def _size(posts: sa.ColumnElement[Any]) -> sa.ColumnElement[int]:
    return sa.case(*((posts < limit, size) for size, limit in enumerate(SIZES)), else_=len(SIZES))


@cache
def _upsert(postgres: bool, sign: int) -> Any:
    insert: Any = (postgresql if postgres else sqlite).insert(counts)
    changes = sums(dialects.among(facts.c.post_key, None), sign)
    new = {name: counts.c[name] + insert.excluded[name] for name in MEASURES}
    return insert.from_select([*_KEY, *MEASURES, "size"], changes).on_conflict_do_update(
        index_elements=_KEY, set_=new | {"size": _size(new["posts"])}
    )


@cache
def _emptied() -> sa.Delete:
    changed = sa.tuple_(*counts.c[_KEY]).in_(_cells(dialects.among(facts.c.post_key, None)))
    return counts.delete().where(changed, counts.c.posts == 0)

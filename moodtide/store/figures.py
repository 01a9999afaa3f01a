"""The queries behind every figure. The page gives them numbers, and Grafana its own macros."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import sqlalchemy as sa

from moodtide.schemas.tables import DAY, GRAINS, MEASURES, SPLIT, counts, facts, topics
from moodtide.store.counting import SIZES
from moodtide.store.dialects import among, one_of
from moodtide.store.facts import EVERYTHING

Select = sa.Select[*tuple[Any, ...]]
Where = Callable[[sa.FromClause], Iterable[sa.ColumnElement[bool]]]
Piece = tuple[Any, Any, Any]  # a grain, a start and an end

SMALL_COUNTS = 10_000  # how many of them are read to choose the names that are ranked
_SHORTLIST = 2  # times as many names as are shown get exact sums


@dataclass(frozen=True)
class Scope:
    """Which posts. Times are Unix seconds, in whole minutes; `until` is left out."""

    since: Any
    until: Any
    topic: Any = EVERYTHING  # None for each saved topic
    langs: Sequence[Any] = ()
    platform: str | None = None
    reposts: Any = True
    keys: Sequence[int] | Select | None = None  # what the text filter found
    capped: bool = False  # it found more than those

    def facts(self) -> sa.FromClause:
        if self.keys is None:
            return facts
        # With the 0, only the key leads into an index, and no planner can choose a worse one.
        columns = (
            (facts.c.topic + 0).label("topic"),
            *(each for each in facts.c if each.name != "topic"),
        )
        is_query = isinstance(self.keys, sa.Select)
        chosen = (one_of if is_query else among)(facts.c.post_key, self.keys)  # type: ignore[arg-type]
        return sa.select(*columns).where(chosen).subquery()

    def conditions(self, table: sa.FromClause, kind: Any) -> list[sa.ColumnElement[bool]]:
        saved = sa.select(topics.c.key).where(topics.c.key != EVERYTHING)
        topic = one_of(table.c.topic, saved) if self.topic is None else table.c.topic == self.topic
        found = [topic, table.c.kind == kind]
        if self.langs:
            found.append(table.c.lang.in_(self.langs))
        if self.platform is not None:
            found.append(table.c.platform == self.platform)
        if self.reposts is not True:
            found.append(table.c.repost.in_([sa.false(), self.reposts]))
        return found

    def pieces(self, coarsest: int = DAY) -> Iterator[Piece]:
        """Minutes at the edges, then hours, then days: few counts, and every post in one."""
        grains = [grain for grain in GRAINS if grain <= coarsest]
        for grain, coarser in zip(grains, [*grains[1:], None], strict=True):
            start, end = round_up(self.since, grain), round_down(self.until, grain)
            if not coarser:
                yield grain, start, end
                return
            inner = round_up(self.since, coarser), round_down(self.until, coarser)
            plain = isinstance(start, int)
            yield grain, start, (min if plain else sa.func.least)(inner[0], end)
            yield grain, (max if plain else sa.func.greatest)(*inner), end


def round_down(time: Any, step: Any) -> Any:
    return time // step * step


def round_up(time: Any, step: Any) -> Any:
    return round_down(time + (step - 1), step)


def wilson(hits: Any, count: Any, sqrt: Any) -> tuple[Any, Any]:
    """The 95% interval of a share."""
    z = 1.96
    middle, whole = hits + z**2 / 2, count + z**2
    reach = z * sqrt(hits * (count - hits) / count + z**2 / 4)
    return (middle - reach) / whole, (middle + reach) / whole


def summed(
    scope: Scope,
    kind: str,
    by: Sequence[str],
    measures: Sequence[str],
    where: Where,
    pieces: Iterable[Piece] | None = None,
) -> Select:
    parts = _parts(scope, kind, [*by, *measures], where, pieces)
    rows = sa.union_all(*parts).subquery()
    groups = [rows.c[name] for name in by]
    return sa.select(*groups, *_sums(rows, measures)).group_by(*groups)


def _parts(
    scope: Scope, kind: str, columns: list[str], where: Where, pieces: Iterable[Piece] | None = None
) -> list[Select]:
    def part(table: sa.FromClause, start: Any, end: Any, first: sa.ColumnElement[bool]) -> Select:
        inside = first, table.c.time >= start, table.c.time < end
        chosen = sa.select(*(table.c[name] for name in columns))
        return chosen.where(*scope.conditions(table, kind), *inside, *where(table))

    if scope.keys is not None:
        return [part(scope.facts(), scope.since, scope.until, sa.true())]
    wanted = list(pieces or scope.pieces())
    filled = [piece for piece in wanted if not isinstance(piece[1], int) or piece[1] < piece[2]]
    return [
        part(counts, start, end, counts.c.grain == grain) for grain, start, end in filled or wanted
    ]


def _sums(rows: sa.FromClause, measures: Sequence[str]) -> Iterator[sa.Label[int]]:
    for name in measures:
        yield sa.cast(sa.func.coalesce(sa.func.sum(rows.c[name]), 0), sa.BigInteger).label(name)


def called(name: Any) -> Where:
    return lambda table: [table.c.name == name]


def totals(scope: Scope, measures: Sequence[str] = MEASURES, by: Sequence[str] = ()) -> Select:
    return summed(scope, "post", by, measures, called(""))


def timeline(
    scope: Scope,
    step: Any,
    pieces: Iterable[Piece],
    offset: int = 0,
    aspect: Any = None,
    measures: Sequence[str] = SPLIT,
) -> Select:
    """By `start`, which is a multiple of `step` on a clock `offset` seconds ahead of UTC."""
    kind, name = ("post", "") if aspect is None else ("aspect", aspect)
    rows = sa.union_all(*_parts(scope, kind, ["time", *measures], called(name), pieces)).subquery()
    start = (round_down(rows.c.time + offset, step) - offset).label("start")
    return sa.select(start, *_sums(rows, measures)).group_by("start").order_by("start")


def by_topic(scope: Scope) -> Select:
    """Each saved topic that has posts, the largest first, with its share of their sum."""
    sums = totals(replace(scope, topic=None), SPLIT, ["topic"]).subquery()
    share = sa.cast(sums.c.posts, sa.Double) / sa.cast(sa.func.sum(sums.c.posts).over(), sa.Double)
    query = sa.select(topics.c.name, *sums.c[SPLIT], share.label("share"), topics.c.key)
    return query.join_from(sums, topics, topics.c.key == sums.c.topic).order_by(
        sums.c.posts.desc(), topics.c.key
    )


def top(scope: Scope, kind: str, limit: int, measure: str = "posts") -> Select:
    """The aspects or emoji with most posts, or most of one sentiment."""
    names = None
    if scope.keys is None:
        rough = _rough(scope, kind, measure)
        best = sa.select(rough.c.name).order_by(rough.c[measure].desc(), rough.c.name)
        names = best.limit(_SHORTLIST * limit).cte()
    exact = _exact(scope, kind, SPLIT, names)
    query = exact.select().where(exact.c[measure] > 0)
    return query.order_by(exact.c[measure].desc(), exact.c.name).limit(limit)


def rising(scope: Scope, before: Scope, limit: int) -> Select:
    """The aspects that grew most surely from `before`, a period of the same length."""

    def ranked(now: sa.Subquery, then: sa.Subquery, count: int) -> Select:
        # Not a join, which a planner that expects few names would make as a loop within a loop.
        measures, zero = (
            [each for each in now.c if each.name != "name"],
            sa.literal_column("0", sa.Integer),
        )
        both = sa.union_all(
            sa.select(now.c.name, *measures, zero.label("before")),
            sa.select(then.c.name, *(zero.label(each.name) for each in measures), then.c.posts),
        ).subquery()
        sums = (
            sa.select(both.c.name, *_sums(both, both.c.keys()[1:])).group_by(both.c.name).subquery()
        )
        new, old = sums.c.posts, sums.c.before
        surprise = sa.cast(new - old, sa.Double) * (new - old) / sa.cast(new + old, sa.Double)
        query = sums.select().where(new > old, surprise >= 3)
        return query.order_by(surprise.desc(), sums.c.name).limit(count)

    names = None
    if scope.keys is None:
        now, then = (_rough(each, "aspect", "posts") for each in (scope, before))
        names = ranked(now, then, _SHORTLIST * limit).cte()
    now, then = _exact(scope, "aspect", SPLIT, names), _exact(before, "aspect", ["posts"], names)
    return ranked(now, then, limit)


def _rough(scope: Scope, kind: str, measure: str) -> sa.Subquery:
    """Sums of the largest counts. A long range has millions of names that came up only once."""

    def of_size(size: int) -> list[Select]:
        return _parts(scope, kind, ["name", measure], lambda table: [table.c.size == size])

    smaller = (part for size in reversed(range(len(SIZES))) for part in of_size(size))
    some = sa.union_all(*smaller).limit(SMALL_COUNTS).subquery()
    rows = sa.union_all(*of_size(len(SIZES)), some.select()).subquery()
    return sa.select(rows.c.name, *_sums(rows, [measure])).group_by(rows.c.name).subquery()


def _exact(scope: Scope, kind: str, measures: Sequence[str], names: sa.CTE | None) -> sa.Subquery:
    def listed(table: sa.FromClause) -> list[sa.ColumnElement[bool]]:
        return [] if names is None else [one_of(table.c.name, sa.select(names.c.name))]

    return summed(scope, kind, ["name"], measures, listed).subquery()


def members(scope: Scope, kind: Any = "post", name: Any = "", having: Sequence[str] = ()) -> Select:
    """The facts of the posts behind a figure."""
    rows = scope.facts()
    return sa.select(rows.c.post_key, rows.c.time).where(
        *scope.conditions(rows, kind),
        *(rows.c.name == name, rows.c.time >= scope.since, rows.c.time < scope.until),
        *(rows.c[measure] == 1 for measure in having),
    )


def newest_first(members: Select) -> Select:
    columns = members.selected_columns
    return members.order_by(columns.time.desc(), columns.post_key.desc())

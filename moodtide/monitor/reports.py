"""The figures of one view, as the page and the API give them."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import sqlalchemy as sa
from pydantic import BaseModel, Field, computed_field

from moodtide.schemas.labels import EMOTIONS, POLARITIES, Polarity
from moodtide.schemas.tables import DAY, HOUR, MEASURES, MINUTE, SPLIT
from moodtide.store import figures, views
from moodtide.store.figures import Scope, round_down, round_up
from moodtide.store.views import Filters

_STEPS = (
    *(MINUTE * n for n in (1, 2, 5, 10, 15, 30)),
    *(HOUR * n for n in (1, 2, 3, 6, 12, 24)),
    *(DAY * n for n in (2, 7, 14, 28, 91, 364, 3640)),
)
_FEWEST_POINTS, _MOST_POINTS, _POSTS_A_POINT = 16, 96, 12
_SHOWN, _COMPARED = 10, 6


class Split(BaseModel):
    """Posts that were not scored are in `posts` alone."""

    posts: int = 0
    negative: int = 0
    neutral: int = 0
    positive: int = 0

    @computed_field(description="Wilson's 95% interval for each share of the scored posts.")  # type: ignore[prop-decorator]
    @property
    def intervals(self) -> dict[Polarity, tuple[float, float]]:
        scored = self.negative + self.neutral + self.positive
        return {name: _wilson(getattr(self, name), scored) for name in POLARITIES if scored}


class Point(Split):
    start: int


class Named(Split):
    name: str


class Rising(Named):
    before: int


class Totals(Split):
    mood: Split = Field(description="The whole posts' sentiment. It differs only within a topic.")
    sarcastic: int
    emotions: dict[str, int]


class Range(BaseModel):
    since: int = Field(description="Unix seconds, as are all times in an answer.")
    until: int
    capped: bool = Field(description=f"The range was cut to hold {views.MATCHES:,} text matches.")


class Overview(Range):
    step: int
    totals: Totals
    before: Totals | None = Field(description="For the same length of time just before.")
    timeline: list[Point]


class Aspects(Range):
    top: list[Named]
    emoji: list[Named]


class Risers(Range):
    """`since` is compared with the same length of time before it."""

    rising: list[Rising]


class Voice(Named):
    share: float = Field(description="Of all topics' posts together.")
    timeline: list[Point] = Field([], description=f"For the largest {_COMPARED}.")


class Comparison(Range):
    step: int
    topics: list[Voice]


class _View(NamedTuple):
    scope: Scope
    range: dict[str, Any]


def overview(connection: sa.Connection, filters: Filters, offset: int) -> Overview:
    scope, edges = _view(connection, filters)
    totals = _totals(connection, scope)
    before = _totals(connection, _before(scope)) if scope.keys is None else None
    step = _step(scope, totals.posts)
    return Overview(
        **edges,
        step=step,
        totals=totals,
        before=before if before and before.posts else None,
        timeline=_timeline(connection, scope, step, offset),
    )


def aspects(connection: sa.Connection, filters: Filters, by: str) -> Aspects:
    scope, edges = _view(connection, filters)
    top = _rows(connection, figures.top(scope, "aspect", _SHOWN, by))
    return Aspects(**edges, top=top, emoji=_rows(connection, figures.top(scope, "emoji", _SHOWN)))


def rising(connection: sa.Connection, filters: Filters) -> Risers:
    """Where nothing came before the range, its second half is compared with its first."""
    scope, edges = _view(connection, filters)
    if scope.keys is not None or not connection.scalar(figures.totals(_before(scope), ["posts"])):
        half = (scope.until - scope.since) // 2
        scope = replace(scope, since=scope.until - round_down(half, HOUR if half > DAY else MINUTE))
    found = _rows(connection, figures.rising(scope, _before(scope), _SHOWN))
    return Risers(**edges | {"since": scope.since}, rising=found)


def _rows(connection: sa.Connection, query: figures.Select) -> list[Any]:
    return [dict(row) for row in connection.execute(query).mappings()]


def comparison(connection: sa.Connection, filters: Filters, offset: int) -> Comparison:
    scope, edges = _view(connection, filters.model_copy(update={"topic": None}))
    rows = _rows(connection, figures.by_topic(scope))
    voices = [Voice(**row) for row in rows]
    step = _step(scope, sum(each.posts for each in voices), _MOST_POINTS // 3)
    for voice, row in zip(voices[:_COMPARED], rows, strict=False):
        voice.timeline = _timeline(connection, replace(scope, topic=row["key"]), step, offset)
    return Comparison(**edges, step=step, topics=voices)


def _view(connection: sa.Connection, filters: Filters) -> _View:
    """An end that is not given is where the posts end."""
    scope = views.scope_of(connection, filters)
    if not (filters.since and filters.until):
        first, last = views.extent(connection, scope, outliers=bool(filters.since))
        since = scope.since if filters.since else min(first, scope.until)
        scope = replace(
            scope, since=since, until=scope.until if filters.until else max(last, since)
        )
    scope = views.with_text(connection, scope, filters.text)
    return _View(scope, {"since": scope.since, "until": scope.until, "capped": scope.capped})


def _before(scope: Scope) -> Scope:
    return replace(scope, since=max(2 * scope.since - scope.until, 0), until=scope.since)


def _totals(connection: sa.Connection, scope: Scope) -> Totals:
    row = connection.execute(figures.totals(scope, MEASURES)).mappings().one()
    return Totals(
        **{name: row[name] for name in (*SPLIT, "sarcastic")},
        mood=Split(posts=row["posts"], **{name: row[f"mood_{name}"] for name in POLARITIES}),
        emotions={name: row[name] for name in EMOTIONS},
    )


def _step(scope: Scope, posts: int, most: int = _MOST_POINTS) -> int:
    """Fewer posts get wider steps, so that a point has enough of them to mean something."""
    points = min(max(posts // _POSTS_A_POINT, _FEWEST_POINTS), most)
    return next((step for step in _STEPS if step * points >= scope.until - scope.since), _STEPS[-1])


def _timeline(connection: sa.Connection, scope: Scope, step: int, offset: int) -> list[Point]:
    """Every step, the empty ones too. Up to a day, they follow the reader's clock, to the hour."""
    grain = MINUTE if step < HOUR else HOUR if step <= DAY else DAY
    offset = round_down(offset, HOUR) if grain == HOUR else 0
    rows = connection.execute(figures.timeline(scope, step, scope.pieces(grain), offset))
    found = {row["start"]: Point(**row) for row in rows.mappings()}
    first, last = round_down(scope.since + offset, step), round_up(scope.until + offset, step)
    return [found.get(at) or Point(start=at) for at in range(first - offset, last - offset, step)]


def _wilson(hits: int, count: int) -> tuple[float, float]:
    low, high = figures.wilson(hits, count, math.sqrt)
    return abs(round(low, 4)), round(high, 4)

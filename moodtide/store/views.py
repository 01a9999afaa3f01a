"""From a user's filters to a scope of the figures, or to a list of posts."""

import time
from bisect import bisect_left
from dataclasses import replace
from itertools import accumulate
from typing import Annotated, Literal

import sqlalchemy as sa
from pydantic import AfterValidator, BaseModel, Field

from moodtide.schemas.errors import Refusal
from moodtide.schemas.labels import EMOTIONS, Polarity
from moodtide.schemas.post import storable
from moodtide.schemas.tables import DAY, HOUR, MINUTE, counts, facts
from moodtide.schemas.times import Time
from moodtide.store import figures, search, topics
from moodtide.store.facts import EVERYTHING
from moodtide.store.figures import Scope, round_down, round_up
from moodtide.text import query as language
from moodtide.text.terms import group_name

MATCHES = 2000  # the most posts that the text filter makes figures from
ALWAYS = 0, 2**33 // DAY * DAY
Text = Annotated[str, AfterValidator(storable)]


class Filters(BaseModel):
    since: Time | None = Field(default=None, description="Taken down to the minute.")
    until: Time | None = Field(default=None, description="Taken up to the minute, and left out.")
    topic: Text | None = Field(default=None, description="A saved topic's name.")
    lang: Literal["en", "zh", "other"] | None = None
    platform: Text | None = None
    reposts: bool = Field(default=True, description="Whether reposts count.")
    text: Text | None = Field(
        default=None, description="Words to find, written as a topic's query is."
    )


class Selection(Filters):
    """Filters, and which of their figures."""

    sentiment: Polarity | None = Field(
        default=None, description="Toward the aspect or topic, if given."
    )
    mood: Polarity | None = Field(default=None, description="The whole post's sentiment.")
    aspect: Text | None = None
    emoji: Text | None = Field(default=None, description="The top predicted emoji.")
    emotion: Literal[EMOTIONS] | None = None  # type: ignore[valid-type]
    sarcastic: bool = Field(default=False, description="Only sarcastic posts.")


def scope_of(connection: sa.Connection, filters: Filters) -> Scope:
    """Without the text filter."""
    first, last = ALWAYS
    since, until = (
        min(max(int(given.timestamp()), first), last) if given else otherwise
        for given, otherwise in ((filters.since, first), (filters.until, last))
    )
    if until < since:
        raise Refusal("The range ends before it starts.")
    topic = topics.named(connection, filters.topic).key if filters.topic else EVERYTHING
    langs = [filters.lang] if filters.lang else []
    edges = round_down(since, MINUTE), round_up(until, MINUTE)
    return Scope(*edges, topic, langs, filters.platform, filters.reposts)


def with_text(
    connection: sa.Connection, scope: Scope, text: str | None, most: int | None = MATCHES
) -> Scope:
    """Searches back from the end in growing steps, and cuts the range at `most` matches."""
    if not (text and text.strip()):
        return scope
    query, tags = language.parse(text), [search.tag("lang", each) for each in scope.langs]
    tags += [search.tag("topic", scope.topic)] if scope.topic else []
    tags += [search.tag("platform", scope.platform)] if scope.platform is not None else []
    if most is None:
        return replace(
            scope, keys=search.matches(connection, query, tags, scope.since, scope.until)
        )
    found: list[sa.Row[int, int]] = []
    start, step = scope.until, HOUR
    while True:
        end, start = (
            start,
            max(round_down(start - step, DAY if step > 2 * DAY else HOUR), scope.since),
        )
        matches = search.matches(connection, query, tags, start, end)
        part = figures.members(replace(scope, since=start, until=end, keys=matches))
        found += connection.execute(figures.newest_first(part).limit(most + 1 - len(found)))
        if len(found) > most or start == scope.since:
            break
        # As far again as should bring the rest, at the rate so far.
        step = int((scope.until - start) * min(1.2 * most / (len(found) + 1) - 1, 8)) + HOUR
    if len(found) > most:  # from the first whole minute, unless one minute has them all
        first = found[-1].time
        since = min(round_down(first, MINUTE) + MINUTE, round_down(found[0].time, MINUTE))
        scope = replace(scope, since=since, capped=True)
    return replace(scope, keys=[row.post_key for row in found[:most]])


def members(
    connection: sa.Connection, scope: Scope, chosen: Selection, most: int | None
) -> figures.Select:
    """The key and time of each post behind the chosen figure."""
    if chosen.aspect and chosen.emoji:
        raise Refusal("Choose an aspect or an emoji, not both.")
    own = [chosen.sentiment] if chosen.sentiment else []
    named = chosen.mood and f"mood_{chosen.mood}", chosen.emotion, chosen.sarcastic and "sarcastic"
    whole = [measure for measure in named if measure]
    scope = with_text(connection, scope, chosen.text, most)
    if chosen.aspect or chosen.emoji:
        name = chosen.emoji or group_name(chosen.aspect or "")
        query = figures.members(scope, "emoji" if chosen.emoji else "aspect", name, own)
        if whole:
            post = facts.alias()
            query = query.where(
                post.c.post_key == query.selected_columns.post_key,
                *(post.c.topic == EVERYTHING, post.c.kind == "post", post.c.name == ""),
                *(post.c[measure] == 1 for measure in whole),
            )
    else:
        query = figures.members(scope, having=own + whole)
    return query


def extent(connection: sa.Connection, scope: Scope, outliers: bool) -> tuple[int, int]:
    """From the first post to the last. Without `outliers`, days far from the rest are cut."""
    days = connection.execute(figures.timeline(scope, DAY, [(DAY, *ALWAYS)], measures=["posts"]))
    starts, sizes = [*zip(*days, strict=True)] or [(), ()]
    if not starts:
        now = round_up(int(time.time()), MINUTE)
        return now - DAY, now
    so_far = list(accumulate(sizes))
    low, high = (starts[bisect_left(so_far, share * so_far[-1])] for share in (0.2, 0.8))
    reach = 3 * (high - low) + 30 * DAY
    kept = [day for day in starts if outliers or low - reach <= day <= high + reach]
    minutes = (
        sa.select(counts.c.time)
        .limit(1)
        .where(
            *scope.conditions(counts, "post"),
            *(counts.c.name == "", counts.c.grain == MINUTE),
            counts.c.time.between(kept[0], kept[-1] + DAY - 1),
        )
    )
    first, last = (
        connection.execute(minutes.order_by(order)).scalar_one()
        for order in (counts.c.time, counts.c.time.desc())
    )
    return first, last + MINUTE

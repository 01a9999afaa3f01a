"""The minutes that alerts are judged on, the alerts themselves, and who has been told."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray
from pydantic import BaseModel

from moodtide.schemas.labels import POLARITIES
from moodtide.schemas.tables import MINUTE, SPLIT, alert_posts, alerts, notices, posts, topics
from moodtide.store import counting, dialects, figures
from moodtide.store.counting import SIZES
from moodtide.store.database import transaction
from moodtide.store.figures import Scope

Subject = tuple[int, str]  # a topic, and one of its aspects or ""
Series = NDArray[np.int64]
_SAMPLES, _SAMPLE_CHARACTERS, _RETRY_SECONDS = 3, 280, 60


class Sample(BaseModel):
    text: str
    platform: str
    id: str
    url: str | None


class Alert(BaseModel):
    key: int
    topic: str | None
    aspect: str | None
    measure: Literal["volume", "negative"]
    since: int
    time: int
    summary: str
    aspects: list[str]
    samples: list[Sample]


def busy(connection: sa.Connection, scope: Scope, minimum: int) -> set[Subject]:
    """The topics and aspects that have that many live posts."""

    def live(table: sa.FromClause) -> list[sa.ColumnElement[bool]]:
        return [table.c.live == sa.true(), table.c.size.in_(range(len(SIZES) + 1))]

    found: set[Subject] = set()
    for kind in "post", "aspect":
        query = figures.summed(scope, kind, ["topic", "name"], ["posts"], live).subquery()
        rows = connection.execute(query.select().where(query.c.posts >= minimum))
        found |= {(row.topic, row.name) for row in rows}
    return found


def series(
    connection: sa.Connection, scope: Scope, subjects: set[Subject]
) -> dict[Subject, tuple[Series, Series]]:
    """Each minute's posts, scored posts and negative posts: the live ones, then all."""
    shape = (scope.until - scope.since) // MINUTE, 3
    found = {each: (np.zeros(shape, np.int64), np.zeros(shape, np.int64)) for each in subjects}
    by_topic = defaultdict(list)
    for topic, name in subjects:
        by_topic[topic, "aspect" if name else "post"].append(name)
    for (topic, kind), names in by_topic.items():
        query = figures.summed(
            replace(scope, topic=topic),
            kind,
            ["name", "time", "live"],
            SPLIT,
            lambda table, names=names: [dialects.among(table.c.name, names)],  # type: ignore[misc]
            scope.pieces(MINUTE),
        )
        for name, time, live, count, *split in connection.execute(query):
            for each in found[topic, name][not live :]:
                each[(time - scope.since) // MINUTE] += count, sum(split), split[0]
    return found


def cooling(connection: sa.Connection, since: int) -> Callable[[int, str, str], bool]:
    """Tells whether an alert after that time has told already, of a topic, aspect and measure."""
    query = sa.select(*alerts.c["topic", "aspect", "measure", "aspects"])
    said = set()
    for topic, aspect, measure, named in connection.execute(query.where(alerts.c.time > since)):
        said |= {(topic, aspect, measure), *((topic, name, "volume") for name in named)}
    return lambda topic, aspect, measure: any((topic, n, measure) in said for n in ("", aspect))


def record(engine: sa.Engine, row: dict[str, Any], scope: Scope, quiet_since: int) -> bool:
    """Adds the alert with its aspects and posts, unless another process has been quicker."""
    topic, aspect, measure = row["topic"], row["aspect"], row["measure"]
    counted = "posts" if measure == "volume" else POLARITIES[0]
    with transaction(engine, writes=True) as connection:
        dialects.enter(connection, alone=True)
        if cooling(connection, quiet_since)(topic, aspect, measure):
            return False
        if connection.scalar(sa.select(topics.c.key).where(topics.c.key == topic)) is None:
            return False
        behind = (
            [aspect] if aspect else connection.scalars(figures.top(scope, "aspect", 3, counted))
        )
        row = row | {"aspects": list(behind), "since": scope.since}
        key = connection.scalar(alerts.insert().values(row).returning(alerts.c.key))
        about = [("aspect", name) for name in row["aspects"][:1]] + [("post", "")] * (not aspect)
        chosen: list[int] = []
        for kind, name in about:
            for reposts in False, True:
                query = figures.members(replace(scope, reposts=reposts), kind, name, [counted])
                chosen += connection.scalars(figures.newest_first(query).limit(_SAMPLES))
        samples = [{"alert": key, "post_key": each} for each in dict.fromkeys(chosen)]
        dialects.add_rows(connection, alert_posts, samples[:_SAMPLES])
        counting.touch(connection)
    return True


def listing(connection: sa.Connection, *where: sa.ColumnElement[bool]) -> list[Alert]:
    """The latest 100. Their samples are read from the posts, so a deleted one is not among them."""
    query = sa.select(alerts, topics.c.name).join_from(alerts, topics).where(*where)
    rows = connection.execute(query.order_by(alerts.c.key.desc()).limit(100)).mappings().all()
    text = sa.func.substr(posts.c.text, 1, _SAMPLE_CHARACTERS).label("text")
    query = sa.select(alert_posts.c.alert, text, *posts.c["platform", "id", "url"])
    chosen = dialects.among(alert_posts.c.alert, [row["key"] for row in rows])
    samples = defaultdict(list)
    for sample in connection.execute(query.join_from(alert_posts, posts).where(chosen)).mappings():
        samples[sample["alert"]].append(Sample(**sample))
    return [
        Alert.model_validate(
            {**row, "topic": row["name"] if row["topic"] else None, "samples": samples[row["key"]]}
            | {"aspect": row["aspect"] or None}
        )
        for row in rows
    ]


def unsent(connection: sa.Connection, destination: str, since: int) -> Sequence[Alert]:
    told = notices.c.alert == alerts.c.key, notices.c.destination == destination, notices.c.sent
    return listing(connection, alerts.c.time > since, ~sa.exists().where(*told))[::-1]


def claim(engine: sa.Engine, alert: int, destination: str, now: int) -> bool:
    """Whether this process is the one to send it. If it fails, any may try a minute later."""
    with transaction(engine, writes=True) as connection:
        insert = dialects.insert(connection, notices)
        insert = insert.values(alert=alert, destination=destination, tried_at=now, sent=False)
        upsert = insert.on_conflict_do_update(
            index_elements=notices.primary_key,
            set_={"tried_at": now},
            where=~notices.c.sent & (notices.c.tried_at <= now - _RETRY_SECONDS),
        )
        return bool(connection.execute(upsert.returning(notices.c.alert)).all())


def mark_sent(engine: sa.Engine, alert: int, destination: str) -> None:
    with transaction(engine, writes=True) as connection:
        mine = notices.c.alert == alert, notices.c.destination == destination
        connection.execute(notices.update().where(*mine).values(sent=True))

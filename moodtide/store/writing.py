"""Puts posts and their results in, and counts them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta

import sqlalchemy as sa

from moodtide.schemas.analysis import Analysis
from moodtide.schemas.corrections import corrected
from moodtide.schemas.position import Position
from moodtide.schemas.post import Identity, Post
from moodtide.schemas.tables import activity, aspects, posts, predicted_emoji
from moodtide.store import corrections, counting, dialects, erasing, reading, rows, topics
from moodtide.store.facts import Counted

# A post is live if it is stored this near to its own time. Only live posts raise alerts.
_EARLY, _LATE = timedelta(minutes=-5), timedelta(hours=1)


def write_posts(
    connection: sa.Connection,
    results: Sequence[tuple[Post, Analysis]],
    positions: Mapping[Identity, Position | None],
    backfill: bool,
) -> list[Counted]:
    if not (latest := {post.identity: (post, result) for post, result in results}):
        return []
    dialects.lock(connection, list(map(str, latest)))
    for name in erasing.gone(connection, [post for post, _ in latest.values()]):
        del latest[name]
    before = reading.find(connection, latest)
    for name, stored in list(before.items()):
        if stored.version.outranks(reading.Version(latest[name][0].edited_at, positions.get(name))):
            del latest[name], before[name]
    if not latest:
        return []
    replaced = {stored.key: latest[name][0] for name, stored in before.items()}
    labels = corrections.surviving(connection, replaced)
    counting.take_out(connection, list(replaced))

    now, values = datetime.now(UTC), {}
    for name, (post, result) in latest.items():
        place = positions.get(name)
        if old := before.get(name):
            arrived, live = old.arrived_at, old.live
        else:
            sent = place and 0 < place.time / 1000 < now.timestamp()
            arrived = datetime.fromtimestamp(place.time / 1000, UTC) if place and sent else now
            live = not backfill and bool(post.created_at and _EARLY < now - post.created_at < _LATE)
        values[name] = {**rows.post_row(post, result, place), "arrived_at": arrived, "live": live}
    keys = _upsert(connection, list(values.values()))
    for table, rows_of in (aspects, rows.aspect_rows), (predicted_emoji, rows.emoji_rows):
        if replaced:
            connection.execute(table.delete().where(dialects.among(table.c.post_key, replaced)))
        own = [row for name, key in keys.items() for row in rows_of(key, latest[name][1])]
        dialects.add_rows(connection, table, own)
    written = []
    for name, key in keys.items():
        (post, result), row = latest[name], values[name]
        result = corrected(result, post.text, labels[key])
        written.append(Counted(key, post, result, row["arrived_at"], row["live"]))
    counting.count(connection, written, topics.current(connection))
    return written


def _upsert(connection: sa.Connection, values: Sequence[rows.Row]) -> dict[Identity, int]:
    insert, parameters = dialects.insert_many(connection, posts, values)
    upsert = insert.on_conflict_do_update(
        index_elements=["platform", "id"],
        set_={name: insert.excluded[name] for name in values[0]},
    ).returning(posts.c.key, posts.c.platform, posts.c.id)
    return {(platform, id_): key for key, platform, id_ in connection.execute(upsert, parameters)}


def note_activity(
    connection: sa.Connection, written: Sequence[Counted], others: Mapping[str, int]
) -> None:
    """What the pipeline has just done, for Grafana. `others` are records that are no posts."""
    now, measures = datetime.now(UTC), ("records", "live", "delay")
    totals: dict[tuple[str, str], list[float]] = defaultdict(lambda: [0, 0, 0.0])
    totals |= {("", status): [count, 0, 0.0] for status, count in others.items() if count}
    for each in written:
        total, delay = totals[each.result.model_version, each.result.status], now - each.time
        total[0] += 1
        if each.live and delay < _LATE:
            total[1] += 1
            total[2] += max(delay.total_seconds(), 0)
    if not totals:
        return
    if not written:
        counting.touch(connection)  # for its lock, which is always taken before these rows'
    insert, minute = dialects.insert(connection, activity), int(now.timestamp()) // 60 * 60
    added = {name: activity.c[name] + insert.excluded[name] for name in measures}
    connection.execute(
        insert.on_conflict_do_update(index_elements=activity.primary_key, set_=added),
        [
            {"time": minute, "model_version": model, "status": status}
            | dict(zip(measures, total, strict=True))
            for (model, status), total in totals.items()
        ],
    )

"""Looks at every topic and aspect, and records an alert for each that has left its baseline."""

from collections.abc import Iterator
from functools import cache

import sqlalchemy as sa

from moodtide.monitor import baseline
from moodtide.monitor.baseline import Finding
from moodtide.schemas.tables import MINUTE
from moodtide.store import Store, alerts, topics
from moodtide.store.alerts import Series, Subject
from moodtide.store.database import transaction
from moodtide.store.facts import EVERYTHING
from moodtide.store.figures import Scope, round_down


def check(store: Store, now: int, minimum: int, cool_down: int) -> list[str]:
    """The summaries of the alerts that this call raised. Times are in seconds."""
    end, raised = round_down(now, MINUTE) + MINUTE, []
    with transaction(store.engine) as connection:
        found = list(_findings(connection, end, minimum, now - cool_down))
    for (topic, aspect), name, finding in found:
        summary = _summary(f"{aspect}, in {name}" if aspect else name, finding)
        row = {"topic": topic, "aspect": aspect, "measure": finding.measure}
        scope = Scope(end - finding.minutes * MINUTE, end, topic)
        if alerts.record(
            store.engine, row | {"time": now, "summary": summary}, scope, now - cool_down
        ):
            raised.append(summary)
    return raised


def _findings(
    connection: sa.Connection, end: int, minimum: int, quiet_since: int
) -> Iterator[tuple[Subject, str, Finding]]:
    """A topic comes before its aspects, so that its alert stands for theirs."""
    saved = topics.listing(connection)
    # A topic that is still reading the stored posts has only part of its baseline.
    names = {each.key: each.name for each in saved if not each.unread}
    if not saved:
        names = {EVERYTHING: "All posts"}

    def last(minutes: int) -> Scope:
        return Scope(end - minutes * MINUTE, end, None if saved else EVERYTHING)

    @cache
    def week(subject: Subject) -> tuple[Series, Series]:
        return alerts.series(connection, last(baseline.WEEK), {subject})[subject]

    busy = alerts.busy(connection, last(max(baseline.WINDOWS)), minimum)
    recent = alerts.series(connection, last(baseline.RECENT), {s for s in busy if s[0] in names})
    cooling = alerts.cooling(connection, quiet_since)
    for (topic, aspect), minutes in sorted(recent.items()):
        due = {measure for measure, _ in baseline.unusual(*minutes, minimum)}
        due -= {measure for measure in due if cooling(topic, aspect, measure)}
        if not due:
            continue
        running = baseline.running(week((EVERYTHING, ""))[1][:, 0])
        for finding in baseline.findings(*week((topic, aspect)), running, minimum, bool(aspect)):
            if finding.measure in due:
                due.remove(finding.measure)
                yield (topic, aspect), names[topic], finding


def _summary(subject: str, found: Finding) -> str:
    count = f"{found.posts:,} posts in {found.minutes} minutes"
    if found.measure == "volume":
        return f"{subject}: {count}, where about {max(found.usual, 1):,.0f} would be usual"
    return (
        f"{subject}: {found.observed:.0%} negative among {count}, against a usual {found.usual:.0%}"
    )

"""Each Grafana panel's SQL: the page's own queries, with Grafana's macros for their values."""

from dataclasses import replace
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql

from moodtide.schemas.labels import EMOTIONS, POLARITIES
from moodtide.schemas.tables import (
    DAY,
    HOUR,
    MINUTE,
    activity,
    alert_posts,
    alerts,
    facts,
    posts,
    rejected,
    topics,
)
from moodtide.store import figures
from moodtide.store.figures import Scope, Select, round_down, round_up

_SHOWN, _POINTS = 12, 120


def _variable(name: str) -> Any:
    """Grafana quotes the value, and Postgres gives it the type of what it is compared with."""
    return sa.literal_column(f"${{{name}:sqlstring}}")


_FROM, _TO = (
    sa.literal_column(f"$__unixEpoch{edge}()::bigint", sa.BigInteger) for edge in ("From", "To")
)
_SCOPE = Scope(
    round_down(_FROM, MINUTE),
    round_up(_TO, MINUTE),
    topic=_variable("topic"),
    langs=[_variable("lang")],
    reposts=_variable("reposts"),
)
_GRAIN = sa.case((_TO - _FROM > 120 * DAY, DAY), (_TO - _FROM > 2 * DAY, HOUR), else_=MINUTE)
_STEP = round_up((_TO - _FROM) // _POINTS + 1, _GRAIN)
_ASPECT = sa.func.lower(sa.func.ltrim(sa.func.btrim(_variable("aspect")), "#@"))


def sql(query: Select) -> str:
    dialect = postgresql.dialect(paramstyle="named")  # type: ignore[no-untyped-call]
    return str(query.compile(dialect=dialect, compile_kwargs={"literal_binds": True}))


def topic_choices() -> Select:
    named = topics.c.name.label("__text"), topics.c.key.label("__value")
    return sa.select(*named).order_by(topics.c.key)


def post_count() -> Select:
    return figures.totals(_SCOPE, ["posts"])


def _scored(rows: sa.Subquery) -> sa.ColumnElement[Any]:
    return sa.func.nullif(sa.cast(rows.c.negative + rows.c.neutral + rows.c.positive, sa.Double), 0)


def share(measure: str) -> Select:
    totals = figures.totals(_SCOPE, [*POLARITIES, "sarcastic"]).subquery()
    return sa.select((totals.c[measure] / _scored(totals)).label(measure))


def _timeline(aspect: Any = None) -> sa.Subquery:
    whole_counts = [(_GRAIN, round_down(_FROM, _GRAIN), _SCOPE.until)]
    return figures.timeline(_SCOPE, _STEP, whole_counts, aspect=aspect).subquery()


def volume(of_aspect: bool = False) -> Select:
    points = _timeline(_ASPECT if of_aspect else None)
    return sa.select(points.c.start.label("time"), *points.c[POLARITIES]).order_by(points.c.start)


def negative_share() -> Select:
    points = _timeline()
    count, hits = _scored(points), points.c.negative
    low, high = figures.wilson(hits, count, sa.func.sqrt)
    columns = (hits / count).label("negative"), low.label("low"), high.label("high")
    return sa.select(points.c.start.label("time"), *columns).order_by(points.c.start)


def by_topic() -> Select:
    rows = figures.by_topic(_SCOPE).subquery()
    share = sa.func.round(sa.cast(100 * rows.c.share, sa.Numeric), 1).label("share of voice, %")
    query = sa.select(rows.c.name, rows.c.posts, share, *rows.c[POLARITIES])
    return query.order_by(rows.c.posts.desc())


def emotions() -> Select:
    return figures.totals(_SCOPE, EMOTIONS)


def top(kind: str, measure: str = "posts") -> Select:
    query = figures.top(_SCOPE, kind, _SHOWN, measure)
    return query.with_only_columns(*query.selected_columns["name", *POLARITIES])


def rising() -> Select:
    before = replace(_SCOPE, since=round_up(2 * _FROM - _TO, MINUTE), until=_SCOPE.since)
    return figures.rising(_SCOPE, before, _SHOWN)


def latest_posts() -> Select:
    kind = sa.case((_ASPECT == "", "post"), else_="aspect")
    label = sa.case(*((facts.c[name] == 1, name) for name in POLARITIES), else_="unscored")
    members = figures.members(_SCOPE, kind, _ASPECT).add_columns(label.label("sentiment"))
    chosen = figures.newest_first(members.where(label.in_([_variable("sentiment")])))
    rows = chosen.limit(100).subquery()
    shown = posts.c["platform", "author", "text", "url", "id"]
    query = sa.select(rows.c.time, rows.c.sentiment, *shown)
    query = query.join_from(rows, posts, posts.c.key == rows.c.post_key)
    return query.order_by(rows.c.time.desc(), posts.c.key.desc())


def _alerts(*columns: Any) -> Select:
    mine = sa.or_(_variable("topic") == "0", alerts.c.topic == _variable("topic"))
    query = sa.select(alerts.c.time, *columns).where(alerts.c.time.between(_FROM, _TO), mine)
    return query.order_by(alerts.c.time.desc()).limit(100)


def alert_marks() -> Select:
    """Grafana renders a mark's text as HTML, so it holds none of a post's words."""
    return _alerts(
        sa.case((alerts.c.measure == "volume", "Volume"), else_="Negative").label("text")
    )


def alert_table() -> Select:
    texts = sa.func.string_agg(sa.func.left(posts.c.text, 280), " | ")
    own = alert_posts.c.alert == alerts.c.key
    samples = sa.select(texts).select_from(alert_posts.join(posts)).where(own).scalar_subquery()
    names = sa.func.json_array_elements_text(alerts.c.aspects).column_valued()
    behind = sa.select(sa.func.string_agg(names, ", ")).scalar_subquery()
    return _alerts(alerts.c.summary, behind.label("aspects"), samples.label("samples"))


def _activity(*columns: Any) -> Select:
    return sa.select(*columns).where(activity.c.time.between(_SCOPE.since, _TO))


def _over_time(*columns: Any) -> Select:
    time = round_down(activity.c.time, _STEP).label("time")
    return _activity(time, *columns).group_by(sa.text("1")).order_by(sa.text("1"))


def throughput() -> Select:
    rate = sa.cast(sa.func.sum(activity.c.records), sa.Double) / sa.cast(_STEP, sa.Double)
    query = _over_time(activity.c.status.label("metric"), rate.label("records"))
    return query.group_by(activity.c.status)


def delay() -> Select:
    live = sa.func.nullif(sa.cast(sa.func.sum(activity.c.live), sa.Double), 0)
    return _over_time((sa.func.sum(activity.c.delay) / live).label("delay"))


def idle() -> Select:
    since = sa.extract("epoch", sa.func.now()) - sa.func.max(activity.c.time) - MINUTE
    return sa.select(sa.cast(sa.func.greatest(since, 0), sa.BigInteger).label("idle")).having(
        sa.func.max(activity.c.time).is_not(None)
    )


def models() -> Select:
    query = _activity(activity.c.model_version, sa.func.sum(activity.c.records).label("posts"))
    return query.where(activity.c.model_version != "").group_by(activity.c.model_version)


def rejections() -> Select:
    columns = rejected.c["rejected_at", "source", "line", "id", "reason"]
    return sa.select(*columns).order_by(rejected.c.key.desc()).limit(100)

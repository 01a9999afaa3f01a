"""The Grafana dashboards, as code."""

import json
from pathlib import Path
from typing import Any

from grafana_foundation_sdk.builders import barchart, bargauge, common, stat, table, timeseries
from grafana_foundation_sdk.builders import dashboard as board
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.cog.variants import Dataquery
from grafana_foundation_sdk.models import common as kinds
from grafana_foundation_sdk.models import dashboard as model

from moodtide.monitor import grafana_queries as queries
from moodtide.schemas.errors import MoodtideError, needs_extra
from moodtide.schemas.labels import POLARITIES
from moodtide.store.figures import Select

_POSTGRES = "grafana-postgresql-datasource"
_COLOURS = {"negative": "#d55e00", "neutral": "#9aa3ae", "positive": "#0072b2"}
Dashboard = dict[str, Any]


class _Sql(Dataquery):
    """The SDK has no Postgres query. This one is its own builder."""

    def __init__(self, query: Select, form: str = "table") -> None:
        self._fields = {"refId": "A", "rawSql": queries.sql(query), "format": form}

    def build(self) -> _Sql:
        return self

    def to_json(self) -> dict[str, object]:
        return {**self._fields, "editorMode": "code", "rawQuery": True}


def dashboards(datasource: str) -> list[Dashboard]:
    source = kinds.DataSourceRef(type_val=_POSTGRES, uid=datasource)
    labels = _choice("sentiment", "Sentiment", [*POLARITIES, "unscored"])
    aspect = board.TextBoxVariable("aspect").label("Aspect").default_value("")
    pages: tuple[tuple[str, str, list[Any], list[Any]], ...] = (
        ("overview", "Overview", _overview(), _filters(source)),
        ("aspects", "Aspects", _aspects(), [*_filters(source), aspect]),
        ("posts", "Posts", [_table("Latest posts", queries.latest_posts(), 24, 22)],
         [*_filters(source), labels, aspect]),
        ("health", "Pipeline health", _health(), []),
    )  # fmt: skip
    built = []
    for uid, title, panels, variables in pages:
        page = board.Dashboard(f"Moodtide: {title}").uid(f"moodtide-{uid}").tags(["moodtide"])
        page.time("now-24h", "now").refresh("30s").timezone("browser")
        links = board.DashboardLink("Moodtide").type(model.DashboardLinkType.DASHBOARDS)
        page.link(links.tags(["moodtide"]).include_vars(True).keep_time(True))
        for variable in variables:
            page.with_variable(variable)
        for number, panel in enumerate(panels, 1):
            page.with_panel(panel.id(number).datasource(source))
        built.append(json.loads(JSONEncoder().encode(page.build())))
    marks = {"name": "Alerts", "enable": True, "iconColor": _COLOURS["negative"]}
    target = _Sql(queries.alert_marks()).to_json()
    for each in built:
        del each["links"][0]["placement"]  # the SDK's default hides them in a menu
    built[0]["annotations"] = {"list": [marks | {"datasource": source.to_json(), "target": target}]}
    return built


def write(folder: Path, datasource: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for each in dashboards(datasource):
        (folder / f"{each['uid']}.json").write_text(json.dumps(each, indent=1) + "\n")


def push(url: str, token: str | None, datasource: str) -> list[str]:
    """Makes or replaces them, and gives their paths in Grafana."""
    with needs_extra("grafana"):
        from grafana_client import GrafanaApi
        from grafana_client.client import GrafanaException

    try:
        grafana = GrafanaApi.from_url(f"{url.rstrip('/')}/", token, timeout=30)
        sent = ({"dashboard": each, "overwrite": True} for each in dashboards(datasource))
        return [grafana.dashboard.update_dashboard(body)["url"] for body in sent]
    except (GrafanaException, OSError, ValueError) as error:
        raise MoodtideError(f"Grafana did not take the dashboards: {error}") from None


def _filters(source: kinds.DataSourceRef) -> list[Any]:
    topic = board.QueryVariable("topic").label("Topic").datasource(source)
    topic.query(queries.sql(queries.topic_choices())).allow_custom_value(False)
    topic.refresh(model.VariableRefresh.ON_DASHBOARD_LOAD)
    reposts = board.CustomVariable("reposts").label("Reposts").allow_custom_value(False)
    reposts.values("Counted : true,Left out : false")
    return [
        topic.current(model.VariableOption(text="All posts", value="0")),
        _choice("lang", "Language", ["en", "zh", "other"]),
        reposts.current(model.VariableOption(text="Counted", value="true")),
    ]


def _choice(name: str, label: str, values: list[str]) -> Any:
    choice = board.CustomVariable(name).label(label).values(",".join(values))
    choice.multi(True).include_all(True).allow_custom_value(False)
    return choice.current(model.VariableOption(text=["All"], value=["$__all"]))


def _overview() -> list[Any]:
    interval = _series("Negative share, with its 95% interval", queries.negative_share(), 12)
    interval.unit("percentunit").min(0).max(1).color_scheme(_fixed(_COLOURS["negative"]))
    emotions = _panel(bargauge.Panel(), "Posts with each emotion", queries.emotions(), 6, 10)
    return [
        _stat("Posts", queries.post_count(), "short"),
        *(
            _stat(measure.title(), queries.share(measure), "percentunit")
            for measure in ("negative", "positive", "sarcastic")
        ),
        _stacked("Posts by sentiment", queries.volume()),
        _coloured(interval, dict.fromkeys(("low", "high"), "#d55e0044")),
        _table("Topics and share of voice", queries.by_topic(), 12, 10),
        _bars("Predicted emoji", queries.top("emoji"), 6),
        emotions.orientation(kinds.VizOrientation.HORIZONTAL).color_scheme(_fixed("blue")),
        _table("Alerts", queries.alert_table(), 24, 8),
    ]


def _aspects() -> list[Any]:
    return [
        _bars("Top aspects", queries.top("aspect"), 12),
        _bars("Most complaints", queries.top("aspect", "negative"), 12),
        _table("Rising from the period before", queries.rising(), 12, 9),
        _stacked("The aspect typed above, by sentiment", queries.volume(of_aspect=True)),
    ]


def _health() -> list[Any]:
    return [
        _series("Records a second", queries.throughput(), 12),
        _series("From posting to storing, for live posts", queries.delay(), 12).unit("s"),
        _stat("Since the last write", queries.idle(), "s").height(6),
        _table("Posts scored by each bundle", queries.models(), 18, 6),
        _table("Latest rejected records", queries.rejections(), 24, 10),
    ]


def _panel(
    kind: Any, title: str, query: Select, width: int, height: int, form: str = "table"
) -> Any:
    return kind.title(title).span(width).height(height).with_target(_Sql(query, form))


def _stat(title: str, query: Select, unit: str) -> Any:
    panel = _panel(stat.Panel(), title, query, 6, 4).unit(unit)
    return panel.color_mode(kinds.BigValueColorMode.NONE)


def _table(title: str, query: Select, width: int, height: int) -> Any:
    return _panel(table.Panel(), title, query, width, height)


def _series(title: str, query: Select, width: int) -> Any:
    panel = _panel(timeseries.Panel(), title, query, width, 9, "time_series")
    return panel.legend(common.VizLegendOptions().show_legend(True))


def _stacked(title: str, query: Select) -> Any:
    panel = _series(title, query, 12).draw_style(kinds.GraphDrawStyle.BARS).fill_opacity(90)
    panel.stacking(common.StackingConfig().mode(kinds.StackingMode.NORMAL))
    return _coloured(panel, _COLOURS)


def _bars(title: str, query: Select, width: int) -> Any:
    panel = _panel(barchart.Panel(), title, query, width, 10).stacking(kinds.StackingMode.NORMAL)
    panel.legend(common.VizLegendOptions().show_legend(True))
    return _coloured(panel.orientation(kinds.VizOrientation.HORIZONTAL), _COLOURS)


def _coloured(panel: Any, colours: dict[str, str]) -> Any:
    for name, colour in colours.items():
        field = model.MatcherConfig("byNames", options={"mode": "include", "names": [name]})
        panel.with_override(field, [model.DynamicConfigValue("color", _fixed(colour).build())])
    return panel


def _fixed(colour: str) -> board.FieldColor:
    return board.FieldColor().mode(model.FieldColorModeId.FIXED).fixed_color(colour)

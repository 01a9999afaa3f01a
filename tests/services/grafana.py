"""What Grafana does to a panel's SQL before it runs, going by its docs."""

import re

from moodtide.monitor.grafana import dashboards

BOARDS = dashboards("moodtide")
# Each query by its panel's title, with those of the alert marks and of the list of topics.
PANELS = {
    **{each["title"]: each["targets"][0]["rawSql"] for page in BOARDS for each in page["panels"]},
    "Marks": BOARDS[0]["annotations"]["list"][0]["target"]["rawSql"],
    "Topic list": BOARDS[0]["templating"]["list"][0]["query"],
}


def expand(sql, since, until, **chosen):
    """A variable that is not `chosen` has its default."""
    for each in (each for page in BOARDS for each in page["templating"].get("list", [])):
        value = each.get("current", {}).get("value", "")
        chosen.setdefault(each["name"], each["query"].split(",") if "$__all" in value else value)

    def quoted(match):
        value = chosen[match[1]]
        values = value if isinstance(value, list) else [value]
        return ",".join("'{}'".format(str(each).replace("'", "''")) for each in values)

    sql = sql.replace("$__unixEpochFrom()", str(since)).replace("$__unixEpochTo()", str(until))
    assert "$__" not in sql
    return re.sub(r"\$\{(\w+):sqlstring\}", quoted, sql)

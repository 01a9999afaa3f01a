"""Every panel's SQL on Postgres. No Grafana server is at hand, so nothing here renders one."""

import json
import subprocess
import sys
import time
from decimal import Decimal
from itertools import combinations

import pytest
from pytest import approx  # noqa: PT013
from uv import find_uv_bin

from moodtide.schemas.post import BadRecord
from moodtide.store import Store, alerts
from moodtide.store.figures import Scope
from tests.services.grafana import BOARDS, PANELS, expand
from tests.services.postgres import query
from tests.store.made_up import START, known, made_up

LATE = START + 3600
SUMMARY = "Acme: a rise"
ANSWERS = {
    "Posts": [(4,)],
    "Negative": [(approx(Decimal(2) / 3),)],
    "Positive": [(0,)],
    "Sarcastic": [(approx(Decimal(1) / 3),)],
    "Posts by sentiment": [
        *((LATE, 1, 0, 0), (LATE + 60, 1, 0, 0), (LATE + 120, 0, 1, 0), (LATE + 3540, 0, 0, 0))
    ],
    "Negative share, with its 95% interval": [
        *((LATE + at, 1, approx(0.2065, abs=1e-4), approx(1)) for at in (0, 60)),
        (LATE + 120, 0, approx(0), approx(0.7935, abs=1e-4)),
        (LATE + 3540, None, None, None),
    ],
    "Topics and share of voice": [("Acme", 3, 100, 1, 1, 1)],
    "Predicted emoji": [("🙂", 2, 1, 0)],
    "Posts with each emotion": [(2, *[0] * 10)],
    "Alerts": [(LATE + 200, SUMMARY, "seat", "acme #Seat")],
    "Marks": [(LATE + 200, "Negative")],
    "Topic list": [("All posts", 0), ("Acme", 1), ("Zen's <b>", 2)],
    "Top aspects": [("seat", 3, 0, 0), ("acme", 0, 0, 1), ("food", 0, 0, 1)],
    "Most complaints": [("seat", 3, 0, 0)],
    "Rising from the period before": [("seat", 3, 3, 0, 0, 0)],
    "The aspect typed above, by sentiment": [],
    "Latest posts": [
        (LATE + 3599, "unscored", "", "=cmd", "hola", None, "4"),
        (LATE + 120, "neutral", "", None, "😀 acme seat food", None, "3"),
        (LATE + 60, "negative", "x", None, "acme #Seat", None, "2"),
        (LATE, "negative", "x", None, "Acme seat", None, "1"),
    ],
}
HEALTH = [panel["title"] for panel in BOARDS[-1]["panels"]]


@pytest.fixture(scope="module")
def panel(postgres):
    db = known(postgres.database())
    with Store(db) as store:
        row = {"topic": 1, "aspect": "seat", "measure": "negative", "summary": SUMMARY}
        alerts.record(store.engine, row | {"time": LATE + 200}, Scope(LATE + 60, LATE + 120, 1), 0)

    def rows(title, since=LATE, until=LATE + 3600, **chosen):
        return query(db, expand(PANELS[title], since, until, **chosen))

    return rows


@pytest.mark.parametrize("title", [title for title in PANELS if title not in HEALTH])
def test_a_panel_gives_the_known_answer(panel, title):
    assert panel(title) == ANSWERS[title]


def test_the_variables_and_the_range_apply(panel):
    assert panel("Posts", topic=1, lang="en") == [(2,)]
    assert panel("Posts", reposts="false", lang=["en", "zh"]) == [(2,)]
    assert panel("Alerts", topic=2) == []
    assert panel("The aspect typed above, by sentiment", aspect=" #Food") == [(LATE + 120, 0, 0, 1)]
    assert [row[-1] for row in panel("Latest posts", aspect="food", sentiment="positive")] == ["3"]
    assert panel("Latest posts", aspect="' OR ''='") == []
    for days in 1, 30, 3000:
        since, until = START - days * 86_400 + 7, START + days * 86_400 + 7
        assert panel("Posts", since, until) == [(5,)]
        assert sum(row[1] for row in panel("Posts by sentiment", since, until)) == 2


def test_the_health_panels(postgres):
    db, now = postgres.database(), int(time.time())
    with Store(db) as store:
        store.write([made_up(n, "hi", at=now - 1000) for n in range(6)], [BadRecord("why", line=3)])
    rates, delays, idle, models, bad = (
        query(db, expand(PANELS[title], now - 600, now + 600)) for title in HEALTH
    )
    assert {status: rate * 60 for _, status, rate in rates} == approx({"ok": 6, "rejected": 1})
    assert 1000 <= delays[0][1] <= 1001 + time.time() - now
    assert 0 <= idle[0][0] <= 1 + time.time() - now
    assert (models, bad[0][1:]) == ([("m", 6)], ("", 3, None, "why"))


def test_no_panels_overlap():
    for board in BOARDS:
        cells = [
            {(at["x"] + x, at["y"] + y) for x in range(at["w"]) for y in range(at["h"])}
            for at in (each["gridPos"] for each in board["panels"])
        ]
        assert all(x < 24 for each in cells for x, _ in each)
        assert not any(one & other for one, other in combinations(cells, 2))


def test_they_are_written(moodtide, tmp_path):
    moodtide("grafana")
    assert {p.stem: json.loads(p.read_text()) for p in (tmp_path / "dashboards").iterdir()} == {
        board["uid"]: board for board in BOARDS
    }


def test_they_are_pushed(moodtide, stand_in, tmp_path):
    """The stand-in follows Grafana's docs for POST /api/dashboards/db."""
    saved = {}

    def grafana(request):
        if request.headers["Authorization"] != "Bearer s3cret":
            return 401, {"message": "Invalid API key"}
        board = request.body["dashboard"]
        if request.path != "/sub/api/dashboards/db" or board.get("id") or len(board["uid"]) > 40:
            return 404, {"message": "Not found"}
        if board["uid"] in saved and not request.body.get("overwrite"):
            return 412, {"message": "The dashboard has been changed", "status": "version-mismatch"}
        saved[board["uid"]] = board
        return 200, {"id": len(saved), "uid": board["uid"], "url": f"/sub/d/{board['uid']}/a"}

    stand_in.answer, push = grafana, ("grafana", "--push", f"{stand_in.url}/sub")
    assert "[grafana]" in moodtide(*push, ok=False)[1]
    # Beside this environment, whose urllib3 it would replace.
    install = find_uv_bin(), "pip", "install", "--quiet", "--target", "extra", "grafana-client"
    subprocess.run([*install, "--python", sys.executable], cwd=tmp_path, check=True)
    extra = {"PYTHONPATH": str(tmp_path / "extra")}
    assert "Unauthorized" in moodtide(*push, ok=False, MOODTIDE_GRAFANA_TOKEN="no", **extra)[1]
    for _ in range(2):
        assert (
            "/sub/d/moodtide-posts" in moodtide(*push, MOODTIDE_GRAFANA_TOKEN="s3cret", **extra)[1]
        )
    assert list(saved.values()) == BOARDS

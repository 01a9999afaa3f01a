import csv
import io
import json

import pytest

from moodtide.monitor.server import listen
from moodtide.schemas import limits
from moodtide.schemas.errors import MoodtideError
from tests.services.commands import Server
from tests.services.process import eventually
from tests.store.made_up import START, known


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """For tests that change nothing."""
    with Server("serve", "--db", known(str(tmp_path_factory.mktemp("api") / "a.db"))) as server:
        yield server


def split(row):
    return tuple(row[name] for name in ("posts", "negative", "neutral", "positive"))


def ids(server, **query):
    return "".join(each["post"]["id"] for each in server.get("posts", **query)["posts"])


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({}, (5, 2, 1, 1)),
        ({"topic": "ACME"}, (3, 1, 1, 1)),
        ({"reposts": False}, (4, 1, 1, 1)),
        ({"lang": "other"}, (1, 0, 0, 0)),
        ({"platform": ""}, (2, 0, 1, 0)),
        ({"text": "food"}, (2, 0, 1, 1)),
        ({"since": "2026-03-01T09:01+08:00"}, (3, 1, 1, 0)),
        ({"until": START}, (0, 0, 0, 0)),
        ({"since": "0001-01-01", "until": "9999-01-01", "text": "nothing"}, (0, 0, 0, 0)),
    ],
)
def test_totals_bars_and_posts_agree(server, filters, expected):
    overview = server.get("overview", **filters, offset=19_800)
    assert split(overview["totals"]) == expected
    assert sum(point["posts"] for point in overview["timeline"]) == expected[0]
    assert len(ids(server, **filters)) == expected[0]
    assert len(ids(server, **filters, sentiment="negative")) == expected[1]
    assert server.get("aspects", **filters)["since"] == overview["since"]


def test_a_topic_has_both_the_stance_and_the_mood_with_intervals(server):
    totals = server.get("overview", topic="Acme")["totals"]
    assert split(totals["mood"]) == (3, 2, 1, 0)
    assert totals["intervals"]["negative"] == [0.0615, 0.7923]
    assert (totals["sarcastic"], totals["emotions"]["anger"]) == (1, 2)
    voices = server.get("comparison")["topics"]
    assert [(each["name"], each["share"]) for each in voices] == [
        ("Acme", 0.75),
        ("Zen's <b>", 0.25),
    ]


def test_aspects_and_the_posts_behind_them(server):
    found = server.get("aspects", topic="Acme")
    assert [(each["name"], *split(each)) for each in found["top"]] == [
        ("seat", 3, 3, 0, 0),
        ("food", 1, 0, 0, 1),
    ]
    assert [(e["name"], e["before"], e["posts"]) for e in server.get("rising")["rising"]] == [
        ("seat", 0, 3)
    ]
    assert ids(server, aspect="#SEAT") == "321"
    assert ids(server, aspect="seat", sarcastic=True) == "1"
    assert (ids(server, emoji="😋"), ids(server, emotion="anger")) == ("0", "21")
    assert ids(server, limit=2, after=server.get("posts", limit=2)["next"]) == "21"


def test_an_export_is_the_view_and_keeps_text_as_text(server):
    answer = server.http.get("/api/export", params={"format": "csv", "lang": "other"})
    (row,) = csv.DictReader(io.StringIO(answer.content.decode("utf-8-sig")))
    assert (row["text"], row["author"]) == ("hola", "'=cmd")


@pytest.mark.parametrize(
    ("path", "status", "words"),
    [
        ("overview?topic=none", 404, "no topic"),
        ("export?text=(a", 422, "never closed"),
        ("overview?text=...", 422, "words and emoji"),
        ("overview?since=01/02/2027", 422, "more than one day"),
        ("overview?since=2027-01-02&until=2027-01-01", 422, "ends before"),
        ("posts?after=x", 422, "after"),
    ],
)
def test_a_mistake_gets_a_message(server, path, status, words):
    answer = server.http.get(f"/api/{path}")
    assert answer.status_code == status
    assert words in answer.json()["detail"]


def test_analysing_stores_nothing_and_reads_no_file(server, analyzer):
    answer = server.http.post("/api/analyze", json=["I love it", 7, {"images": ["pyproject.toml"]}])
    good, bad, pictured = answer.json()
    assert good == analyzer.analyze("I love it").model_dump()
    assert bad["status"] == "rejected"
    assert "no image root" in pictured["notes"][0]
    assert server.get("contents")["posts"] == 5


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Host": "rebound.example", "Origin": "http://rebound.example"}, 403),
        ({"Content-Type": "text/plain"}, 415),
    ],
)
def test_another_site_cannot_drive_it(server, headers, status):
    answer = server.http.post("/api/topics", json={"name": "a", "query": "a"}, headers=headers)
    assert answer.status_code == status
    assert len(server.get("topics")) == 2


def test_too_large_a_request_is_refused(server):
    assert server.http.post("/api/posts", json=[""] * (limits.REQUEST_POSTS + 1)).status_code == 413
    endless = (b" " * 2**20 for _ in range(65))
    assert server.http.post("/api/posts", content=endless).status_code == 413


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.1"])
def test_any_address_but_loopback_needs_a_token(host, monkeypatch):
    monkeypatch.setattr("socket.create_server", lambda *_, **__: pytest.fail("it listened"))
    with pytest.raises(MoodtideError, match="needs a token"):
        listen(host, 0, None)


def test_a_day_with_the_api(db, moodtide):
    with Server("serve", "--db", db, MOODTIDE_TOKEN="s3cret") as server:
        for wrong in {}, {"Authorization": "Bearer s3cre"}:
            assert server.http.get("/api/contents", headers=wrong).status_code == 401
        server.http.headers["Authorization"] = "Bearer s3cret"
        post = server.http.post
        receipt = post("/api/posts", json=["Acme lost my bag", "Acme lost my bag", {"x": 1}]).json()
        assert receipt["counts"] == {"ok": 2, "rejected": 1}

        assert post("/api/topics", json={"name": "a", "query": "acme OR"}).json()["at"] == 7
        assert post("/api/topics", json={"name": "a/b", "query": "acme"}).status_code == 201
        eventually(lambda: server.get("overview", topic="a/b")["totals"]["posts"] == 2)
        post("/api/posts", json={"id": "n", "text": "I love Acme"})
        newest = server.get("posts", topic="a/b")["posts"][0]
        assert [(a["term"], a["kind"]) for a in newest["analysis"]["aspects"]] == [
            ("Acme", "target")
        ]
        assert newest["post"]["targets"] == []

        fixes = f"/api/posts/{newest['key']}/corrections"
        span = {"field": "aspect", "start": 7, "end": 11, "label": "neutral"}
        assert server.http.patch(fixes, json=[span | {"end": 99}]).status_code == 422
        server.http.patch(fixes, json=[span, {"field": "sarcasm", "label": True}])
        totals = server.get("overview", topic="a/b", text="love")["totals"]
        assert (totals["neutral"], totals["mood"]["positive"], totals["sarcastic"]) == (1, 1, 1)
        labels = server.http.get("/api/corrections").text
        assert labels == moodtide("export", "--corrections", "--db", db)[0]
        assert json.loads(labels) == {
            "text": "I love Acme",
            "sarcasm": True,
            "aspects": [{"start": 7, "end": 11, "label": "neutral", "kind": "target"}],
        }
        server.http.delete(fixes)
        server.http.delete("/api/topics", params={"name": "a/b"})
        assert (server.get("topics"), server.get("overview")["totals"]["sarcastic"]) == ([], 0)
        assert server.stop() == 0

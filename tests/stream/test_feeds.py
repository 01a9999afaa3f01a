from itertools import islice

import pytest

from moodtide.store import Store, topics
from moodtide.stream import feeds
from tests.services import feeds as stand_ins
from tests.services.process import MOODTIDE, Process, eventually
from tests.stream.payloads import SEEN, jetstream, status, streamed

V2 = "/xrpc/network.bsky.jetstream.subscribeEvents"


def texts(store):
    return [post.text for post, _ in store.results()]


@pytest.mark.parametrize("path", ["/subscribe", V2])
def test_bluesky_loses_nothing_to_drops_or_a_kill(path, tmp_path):
    db, asked, wanted = str(tmp_path / "a.db"), [], [f"post {n}" for n in range(1, 61)]
    events = [
        jetstream(n, text=text, v2=path == V2, at=SEEN - 10**7) for n, text in enumerate(wanted, 1)
    ]
    so_far = events[:40]
    with (
        Store(db) as store,
        stand_ins.jetstream(so_far, asked, drop_after=15) as address,
        Process(
            *MOODTIDE, "run", "bluesky", "--feed-url", f"ws://{address}{path}", "--db", db
        ) as run,
    ):
        eventually(lambda: texts(store) == wanted[:40])
        run.wait_for("s behind").kill()
        so_far += events[40:]
        before = len(asked)
        run.start()
        eventually(lambda: texts(store) == wanted)
        assert run.stop() == 0
    assert "cursor" in asked[before]
    assert asked[0] == {"collections" if path == V2 else "wantedCollections": "app.bsky.feed.post"}


def test_a_cursor_that_is_too_old_goes_on_from_the_oldest_event(caplog):
    with stand_ins.jetstream([jetstream(n, v2=True) for n in (8, 9)], [], oldest=8) as address:
        feed = feeds.Jetstream(f"ws://{address}{V2}")
        feed.cursor = {"seq": 2, "time_us": SEEN * 10**6}
        assert [each.event.id[-2:] for each in islice(feed.entries(), 2)] == ["r8", "r9"]
    assert "Some posts are lost" in caplog.text
    assert "Trying in 1.0 s" in caplog.text


def test_mastodon_keeps_to_the_topics_through_a_drop(moodtide, tmp_path):
    db = str(tmp_path / "a.db")
    first = [
        streamed("update", status(n, text)) for n, text in enumerate(["Acme 0", "Acme 1", "Zen"])
    ]
    edit = streamed("status.update", status(0, "Never mind", edited_at="2027-01-02T11:00:00Z"))
    second = [streamed("delete", "1"), edit, streamed("update", status(3, "Acme 3"))]
    with Store(db) as store, stand_ins.mastodon("s3cret", first, second) as address:
        command = "run", "mastodon", "--feed-url", f"http://{address}", "--db", db
        assert "MOODTIDE_FEED_TOKEN" in moodtide(*command, ok=False)[1]
        assert "no saved topics" in moodtide(*command, "--only-topics", ok=False)[1]
        topics.add(store.engine, "Acme", "acme")
        with Process(*MOODTIDE, *command, "--only-topics", MOODTIDE_FEED_TOKEN="s3cret") as run:
            eventually(lambda: texts(store) == ["Never mind", "Acme 3"])
            assert run.stop() == 0
            assert "will be missed" in run.log
            assert "1 skipped, 1 deletion" in run.log
            assert "s3cret" not in run.log

"""Edits, deletions and removed accounts, in any order and any number of times."""

import random
from itertools import permutations
from pathlib import Path

import pytest

from moodtide.store import Store, figures, views
from moodtide.store.database import transaction
from moodtide.stream.columns import Layout
from moodtide.stream.pipeline import Tally, process
from moodtide.stream.platforms import events_of
from tests.stream.payloads import SEEN, account, jetstream, status, streamed


@pytest.fixture
def store(db):
    with Store(db) as store:
        yield store


@pytest.fixture
def send(analyzer, store):
    """Gives the stored texts, having checked that the figures count just those."""

    def send(*payloads, together=False, tally=None):
        events = [events_of(each, Layout()) for each in payloads]
        for batch in [[each for part in events for each in part]] if together else events:
            process(batch, analyzer, store, tally or Tally())
        texts = [post.text for post, _ in store.results()]
        with transaction(store.engine) as connection:
            assert connection.scalar(figures.totals(figures.Scope(*views.ALWAYS))) == len(texts)
        return texts

    return send


def on_x(number, version):
    ids = [f"{number}0{each}" for each in range(version + 1)]
    post = {"id": ids[-1], "text": f"v{version}", "author_id": f"u{number}"}
    return {"data": post | {"edit_history_tweet_ids": ids, "created_at": "2027-01-02T10:00:00Z"}}


def on_mastodon(number, version):
    edited = {"edited_at": f"2027-01-02T10:0{version}:00Z"} if version else {}
    return streamed(
        "status.update" if version else "update", status(number, f"v{version}", **edited)
    )


def on_bluesky(number, version):
    return jetstream(number, "update" if version else "create", f"v{version}", at=SEEN + version)


@pytest.mark.parametrize("payload", [on_x, on_mastodon, on_bluesky])
def test_the_last_edit_stands_whatever_the_order(send, payload):
    for number, order in enumerate(permutations(range(3)), 1):
        versions = [payload(number, version) for version in order]
        assert send(*versions, together=number % 2) == ["v2"] * number


def test_a_deletion_by_any_id_holds_whatever_the_order(send):
    for number, order in enumerate(permutations(range(3)), 1):
        deletion = {"data": {"delete": {"tweet": {"id": f"{number}0{number % 2}"}}}}
        events = [on_x(number, 0), on_x(number, 1), deletion]
        assert send(*(events[at] for at in order)) == []
        assert send(*events[:2]) == []


def test_an_account_stays_gone_until_it_comes_back_with_new_posts(send):
    old, other = jetstream(1, at=SEEN - 9), jetstream(2, text="other", did="did:plc:b")
    assert send(old, other, account(False), jetstream(3, at=SEEN + 1)) == ["other"]
    history = account(False), account(True, SEEN + 5), old, jetstream(4, text="new", at=SEEN + 9)
    assert send(*history) == send(*history, together=True) == ["other", "new"]
    assert send(on_x(1, 0), {"user_delete": {"id": "u1"}}) == ["other", "new"]


def test_nothing_of_a_deleted_post_is_left_in_the_file(analyzer, tmp_path):
    post = {"id": "1", "author": "quokkafan", "text": "I love Zyzzyva", "targets": ["zyzzyva"]}
    for record, there in (post, True), ({"id": "1", "deleted": True}, False):
        with Store(str(tmp_path / "a.db")) as store:
            process(events_of(record, Layout()), analyzer, store, Tally())
        content = b"".join(map(Path.read_bytes, tmp_path.iterdir())).lower()
        assert (b"zyzzyva" in content, b"quokkafan" in content) == (there, there)


@pytest.mark.parametrize("seed", range(3))
def test_records_in_are_stored_skipped_or_rejected(send, store, seed):
    draw, tally = random.Random(seed), Tally()
    kinds = (
        jetstream,
        lambda n: {"id": n},
        lambda n: {"limit": {}},
        lambda n: jetstream(-n, "delete"),
    )
    picks = draw.choices(range(4), k=40)
    stored = send(*(kinds[pick](n) for n, pick in enumerate(picks, 1)), together=True, tally=tally)
    names = "ok", "rejected", "skipped", "deletion"
    assert tally.statuses == {name: picks.count(at) for at, name in enumerate(names)}
    assert len(stored) == tally.statuses["ok"]

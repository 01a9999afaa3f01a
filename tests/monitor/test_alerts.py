import json
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from benchmarks.alerts import false_alerts, minutes_to_catch
from moodtide.monitor import alerts, baseline
from moodtide.monitor.notify import Notifier
from moodtide.schemas.errors import MoodtideError
from moodtide.schemas.events import Deletion
from moodtide.store import Store, topics
from moodtide.store import alerts as stored
from moodtide.store.database import transaction
from tests.store.made_up import made_up


@pytest.fixture
def now():
    return int(time.time())


@pytest.fixture
def store(db, now):
    """Three quiet hours: five posts a minute, one of them negative and one about the food."""
    with Store(db) as store:
        topics.add(store.engine, "Acme", "acme")
        kinds = [("acme", "negative"), ("acme food", "positive"), *[("acme", "neutral")] * 3]
        store.write(
            [
                made_up(n, *kinds[n % 5], now - 12 * n - 300, {"food": "positive"})
                for n in range(900)
            ]
        )
        yield store


def complaints(now, count, text="acme seat"):
    return [made_up(f"c{n}", text, "negative", now, {"seat": "negative"}) for n in range(count)]


def check(store, now):
    return alerts.check(store, now, minimum=20, cool_down=7200)


def test_it_fires_once_among_several_workers_and_is_sent_once(db, store, now, stand_in):
    assert check(store, now) == []
    store.write(complaints(now, 25, "acme seat <!channel> @everyone [x](http://a.example)"))

    def work(_):
        with Store(db) as own:
            raised = check(own, now)
            Notifier([stand_in.url]).send(own, now)
            return raised

    with ThreadPoolExecutor(4) as pool:
        raised = [summary for each in pool.map(work, range(4)) for summary in each]
    assert raised == ["Acme: 100% negative among 25 posts in 5 minutes, against a usual 20%"]
    assert check(store, now + 60) == []
    (sent,) = stand_in.received
    assert sent["title"] == raised[0]
    assert sent["message"].startswith(
        "Aspects: seat\n“acme seat ＜!channel＞ ＠everyone ［x］(http：//a․example)”"
    )

    store.write([], changes=[Deletion(id=f"c{n}") for n in range(25)])
    with transaction(store.engine) as connection:
        assert [each.samples for each in stored.listing(connection)] == [[]]


def test_an_aspect_can_rise_while_its_topic_does_not(store, now):
    store.write(
        [made_up(f"s{n}", "acme seat", at=now, aspects={"seat": "neutral"}) for n in range(22)]
    )
    assert check(store, now) == [
        "seat, in Acme: 22 posts in 5 minutes, where about 1 would be usual"
    ]


@pytest.mark.parametrize("case", ["few", "replayed", "undated", "old"])
def test_nothing_fires_for(case, store, now):
    when = {"undated": None, "old": now - 7200}.get(case, now)
    store.write(complaints(when, 4 if case == "few" else 200), backfill=case == "replayed")
    assert check(store, now) == []


def test_a_failed_notice_is_tried_again_where_it_failed(store, now, stand_in):
    store.write(complaints(now, 25))
    check(store, now)
    notifier = Notifier([f"{stand_in.url}/up?key=a%2Fb", f"{stand_in.url}/down"])
    stand_in.answer = lambda request: (200 if request.path == "/up?key=a%2Fb" else 500, {})
    notifier.send(store, now)
    stand_in.answer = lambda request: (200, {})
    for seconds, count in (30, 1), (60, 2), (200, 2):
        notifier.send(store, now + seconds)
        assert len(stand_in.received) == count


def test_a_bad_address_is_refused_without_showing_it():
    with pytest.raises(MoodtideError, match="address 1") as failure:
        Notifier(["nothing://s3cret"])
    assert "s3cret" not in str(failure.value)


def test_run_raises_and_sends_an_alert(moodtide, db, store, now, stand_in):
    posts = ({"created_at": now, "text": f"I hate Acme, it is terrible {n}"} for n in range(25))
    lines = "\n".join(map(json.dumps, posts)).encode()
    _, log = moodtide("run", "-", "--db", db, stdin=lines, MOODTIDE_NOTIFY=stand_in.url)
    assert "Alert. Acme: 100% negative" in log
    assert len(stand_in.received) == 1


def test_neither_a_first_start_nor_the_end_of_an_outage_is_a_spike():
    for before in 0, 600:
        posts = np.array([50] * before + [0] * 300 + [50] * 5)
        series = np.stack([posts, posts, posts // 5], 1)
        assert not list(baseline.findings(series, series, baseline.running(posts), 20, False))


def test_a_rush_that_comes_every_day_is_usual():
    day = [1] * 1400 + [30] * 40
    for days, expected in (1, {"volume"}), (3, set()):
        posts = np.array(day * days)[:-30]
        series = np.stack([posts, posts, 0 * posts], 1)
        found = baseline.findings(series, series, baseline.running(posts), 20, False)
        assert {each.measure for each in found} == expected


def test_a_simulated_week_is_quiet_and_a_jump_is_caught():
    draw = np.random.default_rng(0)
    assert false_alerts(draw, 10) <= 1
    assert sum(minutes_to_catch(draw, 10) <= 10 for _ in range(40)) >= 35

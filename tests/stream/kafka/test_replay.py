import re
from datetime import UTC, datetime

import pytest
from kafka import TopicPartition

from tests.services.postgres import query
from tests.services.process import MOODTIDE, Process, eventually


@pytest.fixture
def send(service):
    service.topic = service.broker.topic(1, message_timestamp_type="LogAppendTime")

    def send(*numbers):
        """Gives a time after these posts, and not after the next."""
        service.produce(*({"id": n, "text": f"I love day {n}"} for n in numbers))
        last = service.broker.records(service.topic)[-1].timestamp
        return datetime.fromtimestamp((last + 1) / 1000, UTC).isoformat()

    return send


def stored_numbers(service):
    return sorted(map(int, service.stored()))


def test_it_reads_between_two_times_or_offsets_and_moves_no_group(service, send):
    since, until, _ = send(0, 1), send(2, 3), send(4, 5, 6, 7)
    service("replay", "--since", since, "--until", until)
    assert stored_numbers(service) == [2, 3]
    service("replay", "--start-offset", 5, "--end-offset", 7)
    assert stored_numbers(service) == [2, 3, 5, 6]
    assert "Read 0" in service("replay", "--since", "1 Jan 2100")[1]
    assert service.broker.committed(service.topic, service.topic) == {0: None}


def test_it_scores_again_only_what_another_model_scored(service, send, analyzer):
    send(*range(5))
    service("replay")
    query(service.db, "UPDATE posts SET model_version = 'older' WHERE id < '2'")
    assert "3 were already stored" in service("replay")[1]
    assert query(service.db, "SELECT DISTINCT model_version FROM posts") == [
        (analyzer.model_version,)
    ]


def test_it_undoes_no_later_edit(service, send):
    send(0)
    service.produce({"id": 0, "text": "Edited"})
    service("replay")
    service("replay", "--end-offset", 1)
    assert service.stored()["0"][0].text == "Edited"


def test_a_killed_replay_goes_on(service, send):
    send(*range(200))
    assert service.stored() == {}
    with Process(*MOODTIDE, "replay", "--rate", 4, **service.variables):
        eventually(lambda: query(service.db, "SELECT 1 FROM cursors"))
    _, said = service("replay")
    assert 0 < int(re.search(r"Read (\d+)", said)[1]) < 200
    assert stored_numbers(service) == list(range(200))
    assert query(service.db, "SELECT 1 FROM cursors") == []


def test_it_says_what_retention_has_removed(service, send):
    send(*range(6))
    with service.broker.cluster.admin() as admin:
        admin.delete_records({TopicPartition(service.topic, 0): 4})
    assert "removed offsets 1 to 3" in service("replay", "--start-offset", 1)[1]
    assert "removed offsets 0 to 3" in service("replay", "--since", "2020-01-01")[1]
    assert stored_numbers(service) == [4, 5]


def test_mistakes_are_named(service):
    assert "no topic called" in service("replay", ok=False)[1]
    assert (
        "more than one day"
        in service("replay", "--since", "01/02/2027", ok=False, COLUMNS="200")[1]
    )
    assert "ends before" in service("replay", "--start-offset", 5, "--end-offset", 1, ok=False)[1]

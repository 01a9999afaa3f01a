"""Breaks each part of the service in turn while posts flow, then checks that none was lost."""

import sys
from collections import Counter
from contextlib import ExitStack

from moodtide import Analyzer
from moodtide.store import Store
from tests.faults.traffic import Traffic
from tests.services.commands import Worker
from tests.services.postgres import query
from tests.services.process import MOODTIDE, Process, eventually

EARLY_ACK = sys.executable, "-m", "tests.faults.early_ack"
_WAVES, _PARTITIONS = 6, 6
_COMPACTED = {"cleanup_policy": "compact", "segment_ms": 100, "min_cleanable_dirty_ratio": 0}


def run(broker, postgres, triton, count, awkward=False, program=MOODTIDE):
    """Gives what went wrong. An `awkward` topic is compacted and transactional."""
    topic, db = broker.topic(_PARTITIONS, **_COMPACTED if awkward else {}), postgres.database()
    traffic, wave = Traffic(broker, topic, awkward), -(-count // _WAVES)
    options = "--kafka", broker.address, "--kafka-topic", topic, "--db", db
    options += "--triton", triton.address, "--lanes", 1

    with ExitStack() as stack:

        def worker():
            return stack.enter_context(Worker(*options, "--group", topic, program=program))

        def drained(*workers):
            last = {each.partition: each.offset for each in broker.records(topic)}
            eventually(
                lambda: all(
                    (done or 0) > last.get(partition, -1)
                    for partition, done in broker.committed(topic, topic).items()
                ),
                90 + count / 20,
            )
            for each in workers:
                each.healthy()

        _say("Two workers take the first wave")
        traffic.send(wave)
        if awkward:
            _compact(broker, traffic)
        first, second = worker(), worker()
        drained(first, second)

        # Only of that wave, or it would put back whatever the workers went on to lose.
        _say("A slow replay starts to score that wave again")
        query(db, "UPDATE posts SET model_version = 'older', sarcasm_score = 1")
        replay = stack.enter_context(Process(*MOODTIDE, "replay", *options, "--rate", wave / 30))
        replay.wait_for("Replaying")

        _say("Postgres goes down, and a worker is killed with a batch in hand")
        postgres.kill()
        try:
            traffic.send(wave)
            first.wait_for("Waiting. The database").kill()
        finally:
            postgres.start()

        _say("A worker is added")
        traffic.send(wave)
        third = worker().healthy()

        for name, service in ("Triton", triton), ("The broker", broker):
            _say(f"{name} is killed and started again")
            traffic.send(wave)
            service.kill()
            service.start()

        traffic.send(wave)
        drained(second, third)
        statuses = replay.popen.wait(300), second.stop(), third.stop()
        assert statuses == (0, 0, 0), statuses
    _say(f"Checking {len(traffic.posts):,} posts and {len(traffic.bad):,} bad records")
    return _check(broker, db, traffic)


def _compact(broker, traffic):
    """Leaves gaps in the offsets that are not transaction markers."""
    before = {(each.partition, each.offset) for each in broker.records(traffic.topic)}

    def some_are_gone():
        traffic.send(10)  # a segment is closed, and so cleaned, only when another record comes
        return before - {(each.partition, each.offset) for each in broker.records(traffic.topic)}

    eventually(some_are_gone)


def _check(broker, db, traffic):
    with Store(db) as store:
        rows = list(store.results())
    stored = {post.id: (post.text, result) for post, result in rows}
    expected = Analyzer().analyze({"id": id_, "text": text} for id_, text in traffic.posts.items())
    dead = {record.value for record in broker.records(f"{traffic.topic}.dead")}
    found = Counter(
        {
            "posts lost": len(traffic.posts.keys() - stored.keys()),
            "posts stored twice": len(rows) - len(stored),
            "posts that were never committed": len(stored.keys() - traffic.posts.keys()),
            "results unlike analyze's": sum(
                stored[each.id] != (traffic.posts[each.id], each)
                for each in expected
                if each.id in stored
            ),
            "bad records not in the dead letters": len(set(traffic.bad) - dead),
            "good posts in the dead letters": len(dead - set(traffic.bad)),
        }
    )
    return +found


def _say(step):
    print(step, file=sys.stderr, flush=True)

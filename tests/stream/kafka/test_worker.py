import json
import sys
from pathlib import Path

from kafka import KafkaProducer
from kafka.record import MemoryRecords

from moodtide.cli.run import SAMPLE
from tests.services.postgres import query
from tests.services.process import eventually

FRAGILE = sys.executable, Path(__file__).with_name("fragile.py")


def test_a_published_file_is_stored_as_analyze_scores_it(service, analysed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "Sent 300" in service("publish", SAMPLE)[1]
    worker = service.worker("--output-topic", f"{service.topic}.out")
    worker.handled(300)
    expected = {post.id: result for post, result in analysed}
    assert {id_: result for id_, (_, result) in service.stored().items()} == expected
    sent = [json.loads(each.value) for each in service.broker.records(f"{service.topic}.out")]
    assert {each["id"]: each for each in sent} == {
        post.id: {"platform": post.platform, **result.model_dump()} for post, result in analysed
    }

    worker.healthy()
    ok = sum(result.status == "ok" for result in expected.values())
    assert worker.metric("moodtide_posts_total", status="ok") == ok
    assert worker.metric("moodtide_stage_seconds_sum", stage="analyse") > 0
    eventually(lambda: worker.metric("moodtide_lag") == 0)
    sockets = [each for process in worker.family for each in process.net_connections()]
    assert [each.laddr.ip for each in sockets if each.status == "LISTEN"] == ["127.0.0.1"]

    assert worker.stop() == 0
    assert "Read 300" in worker.log
    assert sum(service.broker.committed(service.topic, service.topic).values()) == 300
    assert not list(tmp_path.iterdir())


def test_bad_records_are_set_aside_and_the_rest_go_on(service):
    worker = service.worker().healthy()
    photo = next(SAMPLE.parent.rglob("*.png"))
    bad = b"{oops", b"\xff\xfe", None, b'{"id": "x"}'
    nameless = {"text": "No id here"}
    service.produce(*bad, {"id": "a", "text": "Nice", "images": [str(photo)]}, nameless, nameless)
    worker.handled(7)

    letters = service.broker.records(f"{service.topic}.dead")
    assert tuple(each.value for each in letters) == bad
    listed = service.dead_letters()
    assert [each["position"].split("/")[2] for each in listed] == ["0", "1", "2", "3"]
    for each, words in zip(listed, ("JSON", "UTF-8", "tombstone", "'text'"), strict=True):
        assert words in each["reason"]
    stored = service.stored()
    assert len(stored) == 3
    assert "no image root" in stored["a"][1].notes[0]  # a message cannot name the worker's files


def test_a_post_that_crashes_the_engine_can_be_sent_through_again(service):
    texts = {"a": "Fine", "b": "CRASH now", "c": "RAISE now", "d": "RAISE now", "e": "Fine too"}
    service.topic = service.broker.topic(1)
    service.produce(*({"id": id_, "text": text} for id_, text in texts.items()))
    service.produce({"id": "d", "text": "Edited since"})
    worker = service.worker(program=FRAGILE)
    eventually(lambda: service.broker.committed(service.topic, service.topic) == {0: 6}, 180)
    assert service.stored().keys() == {"a", "d", "e"}
    letters = service.dead_letters()
    assert {"b", "c"} <= {json.loads(each["record"])["id"] for each in letters}
    assert all("failed each time" in each["reason"] for each in letters)
    assert worker.stop() == 0

    assert f"Sent {len(letters)}" in service("dead-letters", "--resend")[1]
    service.worker().handled(len(letters))
    stored = {id_: post.text for id_, (post, _) in service.stored().items()}
    assert stored == texts | {"d": "Edited since"}
    assert service.dead_letters() == []


def test_a_post_that_the_database_refuses_blocks_no_other(service):
    assert service.stored() == {}
    query(service.db, "ALTER TABLE posts ALTER author TYPE varchar(3)")
    worker = service.worker().healthy()
    service.produce(*({"id": name, "author": name, "text": "Hello"} for name in ("long", "ok")))
    worker.handled(2)
    assert service.stored().keys() == {"ok"}
    assert "too long" in service.dead_letters()[0]["reason"]


def test_an_outage_is_waited_out_and_blames_no_post(service, postgres, triton):
    worker = service.worker("--triton", triton.address).healthy()
    for number, (down, name) in enumerate([(postgres, "database"), (triton, "Triton")], 1):
        down.kill()
        try:
            service.produce({"id": number, "text": "Still here"})
            eventually(lambda name=name: name in worker.get("/health")[1])
            assert worker.get("/health")[0] == 503
            eventually(lambda: worker.metric("moodtide_lag") == 1)
        finally:
            down.start()
        worker.handled(number)
        worker.healthy()
    assert service.stored().keys() == {"1", "2"}
    assert service.dead_letters() == []


def test_stopping_during_an_outage_acknowledges_nothing(service, postgres):
    worker = service.worker("--partitions", 1).healthy()
    postgres.kill()
    try:
        service.produce({"text": "Not yet stored"})
        assert worker.wait_for("Waiting").stop() == 0
    finally:
        postgres.start()
    assert service.broker.committed(service.topic, service.topic) == {0: None}


def test_transaction_markers_that_compaction_has_emptied_are_passed(service):
    broker, compacted = service.broker, {"cleanup_policy": "compact", "segment_ms": 50}
    service.topic = broker.topic(1, **compacted, min_cleanable_dirty_ratio=0, delete_retention_ms=1)
    # The second fences the first. A marker that opens an epoch is emptied, and not removed.
    first, second = (
        KafkaProducer(bootstrap_servers=broker.address, transactional_id=service.topic)
        for _ in range(2)
    )
    first.init_transactions()
    first.begin_transaction()
    first.send(service.topic, b'{"id": "b", "text": "Aborted"}', b"b").get()
    second.init_transactions()
    for producer in first, second:
        producer.close(timeout=1)

    def emptied():
        service.produce({"id": "a", "text": "Final"})  # only a closed segment is cleaned
        segment = min(broker.folder.glob(f"data/{service.topic}-0/*.log")).read_bytes()
        batches = iter(MemoryRecords(segment).next_batch, None)
        return any(each.is_control_batch and not list(each) for each in batches)

    eventually(emptied, 30)
    assert "0 rejected" in service("replay")[1]
    service.worker().handled(1)
    assert service.stored().keys() == {"a"}

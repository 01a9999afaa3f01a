import json

import numpy as np
import pytest
from PIL import Image

from tests.services import feeds
from tests.services.broker import PASSWORD, USER
from tests.services.process import MOODTIDE, Process, free_port
from tests.stream.payloads import jetstream


def test_a_posts_versions_share_a_partition_in_order(service):
    service.publish(*({"id": n % 5, "text": f"version {n}"} for n in range(50)))
    seen = {}
    for record in service.broker.records(service.topic):
        seen.setdefault((record.key, record.partition), []).append(json.loads(record.value)["text"])
    assert sorted(seen.values()) == [[f"version {n}" for n in range(at, 50, 5)] for at in range(5)]


def test_a_bad_line_becomes_a_dead_letter(service):
    summary = service.publish({"text": "Good"}, {"words": "Misnamed"})
    assert "Sent 1" in summary
    assert "1 were rejected" in summary
    (letter,) = service.dead_letters()
    assert (letter["line"], json.loads(letter["record"])) == ("2", {"words": "Misnamed"})


def test_a_feed_and_other_producers_payloads_reach_the_store(service):
    events = [jetstream(1, text="one"), jetstream(2, text="two"), jetstream(2, "delete")]
    page = {"data": [{"id": id_, "text": id_} for id_ in "34"], "meta": {}}
    worker = service.worker()
    with feeds.jetstream(events, []) as address:
        command = "publish", "bluesky", "--feed-url", f"ws://{address}"
        with Process(*MOODTIDE, *command, **service.variables) as publish:
            worker.handled(3)
            assert publish.stop() == 0
    service.produce(
        page, b"\r\n", {"limit": {"track": 1}}, {"data": {"delete": {"tweet": {"id": "3"}}}}
    )
    worker.handled(8)
    assert worker.metric("moodtide_posts_total", status="skipped") >= 2
    service("replay")
    assert [post.text for post, _ in service.stored().values()] == ["one", "4"]
    assert service.dead_letters() == []


def test_a_running_worker_takes_up_a_new_topic(service):
    worker = service.worker()
    service.produce({"id": "1", "text": "I love zentrio"})
    worker.handled(1)
    service("topics", "add", "Z", "zentrio")
    service.produce({"id": "2", "text": "I hate zentrio"})
    worker.handled(2)
    assert [(a.kind, a.label) for a in service.stored()["2"][1].aspects] == [("target", "negative")]
    assert service("topics", "list")[0] == "Z\t2\tzentrio\n"


def test_images_too_large_for_a_message(service, analyzer, tmp_path):
    service.topic = service.broker.topic(1, max_message_bytes=400_000)
    noise = np.random.default_rng(0).integers(0, 256, (600, 800, 3), np.uint8)
    Image.fromarray(noise).save(tmp_path / "big.png")
    posts = [{"id": n, "text": "Look", "images": ["big.png"] * n} for n in (1, 9)]
    (tmp_path / "posts.jsonl").write_text("\n".join(map(json.dumps, posts)))
    _, said = service("publish", "posts.jsonl")
    assert "1 had images too large" in said
    assert "raise its max.message.bytes" in service.dead_letters()[0]["reason"]
    (record,) = service.broker.records(service.topic)
    whole = analyzer.analyze(posts[0] | {"images": [tmp_path / "big.png"]})
    assert analyzer.analyze(json.loads(record.value)) == whole


def test_a_broker_that_is_down_is_named(service):
    address = f"127.0.0.1:{free_port()}"
    assert address in service("publish", "-", "--kafka", address, ok=False)[1]


@pytest.mark.parametrize("mechanism", ["plain", "scram-sha-512"])
def test_tls_and_sasl_reach_every_client(service, mechanism):
    folder = service.broker.folder
    secure = {
        "MOODTIDE_KAFKA": service.broker.secure_address,
        "MOODTIDE_KAFKA_CA": str(folder / "ca.pem"),
        "MOODTIDE_KAFKA_CERT": str(folder / "client.pem"),
        "MOODTIDE_KAFKA_USER": USER,
        "MOODTIDE_KAFKA_PASSWORD": PASSWORD,
        "MOODTIDE_KAFKA_MECHANISM": mechanism,
    }
    said = service("publish", "-", stdin=b"Lovely day\n", **secure)[1]
    service.produce(b"{")
    worker = service.worker(**secure)
    worker.handled(2)
    assert worker.stop() == 0
    said += service("replay", **secure)[1] + service("dead-letters", "--resend", **secure)[1]
    assert "1 were already stored" in said
    assert "Sent 1 to" in said

    wrong = secure | {"MOODTIDE_KAFKA_PASSWORD": PASSWORD + "x"}
    refusal = service("worker", ok=False, **wrong)[1]
    assert "SASL" in refusal
    assert PASSWORD not in said + worker.log + refusal + service("worker", "--help", **secure)[0]

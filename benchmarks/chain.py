"""Kafka, one worker and Postgres on this machine, with posts to put through them."""

import json
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import psycopg

from tests.services.broker import Broker
from tests.services.commands import Worker
from tests.services.postgres import Postgres


@dataclass
class Chain:
    broker: Broker
    topic: str
    db: str
    worker: Worker

    def feed(self, posts: Iterable[dict[str, object]], rate: float, sent: dict[str, float]) -> None:
        """At a steady rate. `sent` gets the time at which each id was due."""
        producer, started = self.broker.cluster.producer(), time.time()
        for number, post in enumerate(posts):
            id_ = str(post["id"])
            sent[id_] = started + number / rate
            time.sleep(max(sent[id_] - time.time(), 0))
            producer.send(self.topic, json.dumps(post).encode(), id_.encode())
        producer.close()

    def arrivals(self, after: int, count: int, pause: float) -> dict[str, float]:
        """When each of `count` posts, following the first `after`, could be read in Postgres."""
        seen: dict[str, float] = {}
        with psycopg.connect(self.db, autocommit=True) as connection:
            while len(seen) < count:
                time.sleep(pause)
                # Lanes commit out of key order, so it looks some way back.
                query = "SELECT id FROM posts WHERE key > %s"
                rows = connection.execute(query, [after + max(len(seen) - 1024, 0)]).fetchall()
                seen = dict.fromkeys((id_ for (id_,) in rows), time.time()) | seen
        return seen

    def wait_until_stored(self, count: int) -> None:
        with psycopg.connect(self.db, autocommit=True) as connection:
            while connection.execute("SELECT count(*) FROM posts").fetchone()[0] < count:
                time.sleep(0.1)


@contextmanager
def chain(broker: Broker, postgres: Postgres, *options: object, **more: object) -> Iterator[Chain]:
    topic, db = broker.topic(), postgres.database()
    own = "--kafka", broker.address, "--kafka-topic", topic, "--group", topic, "--db", db
    with Worker(*own, *options, **more) as worker:
        yield Chain(broker, topic, db, worker.healthy())

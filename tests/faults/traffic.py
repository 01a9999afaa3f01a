"""The fault run's messages, and what must come of them."""

import json
import random
from dataclasses import dataclass, field

from kafka import KafkaProducer

from moodtide.cli.run import SAMPLE
from tests.services.process import eventually

_BAD = b'{"id": "%d", "text": "cut sho', b'{"id": "%d"}', b"\xff\xfe %d", b"[%d]"


@dataclass
class Traffic:
    """One record in 50 is bad, and one in 20 edits an earlier post."""

    broker: object
    topic: str
    transactional: bool
    posts: dict = field(default_factory=dict)  # the last version of each
    bad: list = field(default_factory=list)

    def __post_init__(self):
        self._random = random.Random(0)
        lines = SAMPLE.read_text("utf-8").splitlines()
        self._texts = [json.loads(line).get("text", "") for line in lines]

    def send(self, count):
        """In a transactional topic, every committed hundred follows an aborted few."""
        more = {"transactional_id": self.topic} if self.transactional else {}
        producer = KafkaProducer(bootstrap_servers=self.broker.address, acks="all", **more)
        if self.transactional:
            producer.init_transactions()
        for start in range(0, count, 100):
            if self.transactional:
                producer.begin_transaction()
                for key in "aborted", *list(self.posts)[-3:]:
                    producer.send(self.topic, self._value(key, "aborted"), key.encode()).get()
                producer.abort_transaction()
                producer.begin_transaction()
            batch = [self._next() for _ in range(min(100, count - start))]
            for receipt in [producer.send(self.topic, *each) for each in batch]:
                receipt.get()
            if self.transactional:
                producer.commit_transaction()
        producer.close()
        # Killed between a commit and its markers, this broker may never serve the transaction.
        eventually(lambda: not self.broker.in_transaction(self.topic))

    def _next(self):
        draw, number = self._random.random(), len(self.posts) + len(self.bad)
        if draw < 0.02:
            self.bad.append(self._random.choice(_BAD) % number)
            return self.bad[-1], b"bad%d" % number
        key = self._random.choice(list(self.posts)) if draw < 0.07 and self.posts else f"p{number}"
        self.posts[key] = f"{self._random.choice(self._texts)} {self._random.randrange(1000)}"
        return self._value(key, self.posts[key]), key.encode()

    @staticmethod
    def _value(key, text):
        return json.dumps({"id": key, "text": text}).encode()

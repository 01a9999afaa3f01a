import json
from contextlib import ExitStack

import pytest

from moodtide.store import Store
from moodtide.stream.kafka.messages import Outgoing
from moodtide.stream.kafka.sender import Sender
from tests.services.commands import Worker


class Service:
    """One test's own topic, group and database."""

    def __init__(self, broker, moodtide, db, stack):
        self.broker, self.db, self.topic = broker, db, broker.topic()
        self._moodtide, self._stack = moodtide, stack

    @property
    def variables(self):
        kafka = {"MOODTIDE_KAFKA": self.broker.address, "MOODTIDE_KAFKA_TOPIC": self.topic}
        return kafka | {"MOODTIDE_DB": self.db, "MOODTIDE_GROUP": self.topic, "MOODTIDE_LANES": "1"}

    def __call__(self, *arguments, **more):
        return self._moodtide(*arguments, **self.variables | more)

    def worker(self, *options, **more):
        return self._stack.enter_context(Worker(*options, **self.variables | more))

    def publish(self, *posts):
        lines = "".join(json.dumps(post) + "\n" for post in posts)
        return self("publish", "-", "--partitions", 2, stdin=lines.encode())[1]

    def produce(self, *values, key=b"one partition"):
        """As another program would."""
        raw = (json.dumps(each).encode() if isinstance(each, dict) else each for each in values)
        with Sender(self.broker.cluster) as sender:
            sender.send(Outgoing(self.topic, value, key, []) for value in raw)

    def stored(self):
        with Store(self.db) as store:
            return {post.id: (post, result) for post, result in store.results()}

    def dead_letters(self):
        return list(map(json.loads, self("dead-letters")[0].splitlines()))


@pytest.fixture
def service(broker, postgres, moodtide):
    with ExitStack() as stack:
        running = Service(broker, moodtide, postgres.database(), stack)
        yield running

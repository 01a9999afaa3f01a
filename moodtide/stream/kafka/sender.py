"""Sends messages, and returns only when Kafka has them."""

from collections.abc import Iterable
from typing import Self

from moodtide.stream.kafka.cluster import Cluster
from moodtide.stream.kafka.messages import Outgoing


class Sender:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        with cluster.errors():
            self._producer = cluster.producer()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def send(self, messages: Iterable[Outgoing]) -> None:
        with self._cluster.errors():
            for receipt in [self._producer.send(*message) for message in messages]:
                receipt.get()

    def close(self) -> None:
        self._producer.close(timeout=1)

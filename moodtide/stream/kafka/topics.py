"""Creates topics with settings that lose nothing, and reads the settings of those that exist."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import tenacity
from kafka import KafkaAdminClient
from kafka.admin import ConfigResource
from kafka.errors import TopicAlreadyExistsError

from moodtide.schemas import limits
from moodtide.schemas.errors import MoodtideError
from moodtide.stream.kafka.cluster import Cluster

_ENVELOPE = 16_384  # for a message's key, headers and framing


@dataclass(frozen=True)
class Topic:
    name: str
    room: int  # the bytes that a message's value may have
    in_time_order: bool


class Topics:
    def __init__(self, admin: KafkaAdminClient) -> None:
        self._admin = admin

    def posts(self, name: str, partitions: int) -> Topic:
        # The broker's clock, so that a range of times is a range of offsets.
        return self._ensure(name, partitions, {"message.timestamp.type": "LogAppendTime"})

    def results(self, name: str, partitions: int) -> Topic:
        return self._ensure(name, partitions, {})

    def dead_letters(self, name: str) -> Topic:
        room = limits.MESSAGE_BYTES + _ENVELOPE
        return self._ensure(name, 1, {"retention.ms": -1, "max.message.bytes": room})

    def existing(self, name: str) -> Topic:
        if name not in self._admin.list_topics():
            raise MoodtideError(f"Kafka has no topic called {name}.")
        return self._describe(name)

    def _ensure(self, name: str, partitions: int, configs: dict[str, object]) -> Topic:
        if name not in self._admin.list_topics():
            copies = min(len(self._admin.describe_cluster()["brokers"]), 3)
            usual = {
                "max.message.bytes": limits.MESSAGE_BYTES,
                "min.insync.replicas": max(copies - 1, 1),
            }
            wanted = {
                "num_partitions": partitions,
                "replication_factor": copies,
                "configs": {key: str(value) for key, value in (usual | configs).items()},
            }
            with suppress(TopicAlreadyExistsError):  # workers may all start at once
                self._admin.create_topics({name: wanted}, wait_for_metadata=True)
        return self._describe(name)

    @tenacity.retry(  # a broker may not yet have heard of a topic that was just made
        retry=tenacity.retry_if_exception_type(KeyError),
        stop=tenacity.stop_after_delay(5),
        wait=tenacity.wait_fixed(0.1),
        retry_error_callback=lambda call: _unreadable(call.args[1]),
    )
    def _describe(self, name: str) -> Topic:
        answer = self._admin.describe_configs([ConfigResource("topic", name)], config_filter="all")
        configs = answer["topic"][name]
        return Topic(
            name,
            int(configs["max.message.bytes"]["value"]) - _ENVELOPE,
            configs["message.timestamp.type"]["value"] == "LogAppendTime",
        )


def _unreadable(name: str) -> None:
    raise MoodtideError(
        f"Kafka gives no settings for {name}. This user needs DescribeConfigs on it."
    )


@contextmanager
def manage(cluster: Cluster) -> Iterator[Topics]:
    with cluster.errors(), cluster.admin() as admin:
        yield Topics(admin)

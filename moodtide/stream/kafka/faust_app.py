"""A Faust app that only reads: no web server, no producer, and no offsets moved but by us."""

from typing import Any

import faust
from aiokafka.consumer.fetcher import PartitionRecords
from aiokafka.errors import KafkaError
from faust.app.base import BootStrategy
from faust.transport.drivers import aiokafka

from moodtide.stream.kafka import empty_markers
from moodtide.stream.kafka.cluster import Cluster
from moodtide.stream.kafka.delivery import BATCH_MESSAGES

empty_markers.tolerate(PartitionRecords, KafkaError)
_NEVER = 20 * 86_400.0  # near the most that Kafka's 32 bits of milliseconds hold


class _ReadOnly(BootStrategy):
    enable_web = enable_kafka_producer = enable_sensors = False


class _Thread(aiokafka.AIOKafkaConsumerThread):
    def _create_worker_consumer(self, transport: aiokafka.Transport) -> Any:
        """Faust has a setting for neither."""
        consumer = super()._create_worker_consumer(transport)
        consumer._isolation_level = "read_committed"  # or aborted posts would be stored
        consumer._fetch_max_wait_ms = 200  # a fetch of idle partitions holds up the busy ones
        return consumer

    async def _fetch_records(self, consumer: Any, *which: Any, **limits: Any) -> Any:
        """Faust drops what it fetches across a rebalance, and does not always read it again."""
        settled_at = None if self.app.rebalancing else self.app.rebalancing_count
        records = await super()._fetch_records(consumer, *which, **limits)
        if self.app.rebalancing_count == settled_at:
            return records
        for partition, fetched in records.items():
            consumer.seek(partition, fetched[0].offset)
        return {}


class _Consumer(aiokafka.Consumer):
    def _new_consumer_thread(self) -> _Thread:
        return _Thread(self, loop=self.loop, beacon=self.beacon)

    def verify_event_path(self, now: float, tp: faust.types.TP) -> None:
        """Faust's check for stalls counts its own acks, so it would only raise false alarms."""


class _Transport(aiokafka.Transport):
    Consumer = _Consumer


class ReadingApp(faust.App):
    BootStrategy = _ReadOnly

    def __init__(self, cluster: Cluster, group: str) -> None:
        context = cluster.ssl_context()
        credentials = faust.SASLCredentials(
            username=cluster.user,
            password=cluster.password,
            ssl_context=context,
            mechanism=cluster.mechanism,
        )
        super().__init__(
            group,
            broker=[f"kafka://{server.strip()}" for server in cluster.servers.split(",")],
            broker_credentials=credentials if cluster.user else None,
            ssl_context=context,
            broker_session_timeout=10,  # how long a killed worker's partitions wait
            broker_heartbeat_interval=1,
            broker_request_timeout=40,
            broker_rebalance_timeout=30,
            broker_max_poll_interval=_NEVER,  # during an outage, it holds its place
            broker_max_poll_records=BATCH_MESSAGES,
            consumer_auto_offset_reset="earliest",
            stream_buffer_maxsize=BATCH_MESSAGES,
            stream_wait_empty=False,
            table_standby_replicas=0,
            topic_allow_declare=False,
            topic_disable_leader=True,
            web_enabled=False,
            web_bind="127.0.0.1",
        )
        self.transport = _Transport(self.conf.broker_consumer, self)

    async def on_started(self) -> None:
        self.sensors.remove(self.monitor)  # it counts each message, and nothing reads it
        await super().on_started()

    def _create_directories(self) -> None:
        """They are for tables, and there are none."""

    def is_current(self, message: faust.types.Message) -> bool:
        """After a rebalance, what was not acknowledged comes again, here or to another worker."""
        return not self.rebalancing and message.generation_id == self.consumer_generation_id

    async def acknowledge(self, offsets: dict[faust.types.TP, int]) -> None:
        """Faust's own acks guess at gaps in compacted topics, and can stall or pass a post."""
        await self.consumer._commit(offsets)  # type: ignore[attr-defined]

"""How to reach Kafka. Every client is made from these settings."""

import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer
from kafka.consumer.fetcher import Fetcher
from kafka.errors import KafkaError

from moodtide.schemas import limits
from moodtide.schemas.errors import MoodtideError, Outage
from moodtide.stream.kafka import empty_markers

empty_markers.tolerate(Fetcher.PartitionRecords, StopIteration)


@dataclass(frozen=True)
class Cluster:
    servers: str  # host:port, separated by commas
    tls: bool = False
    ca: Path | None = None
    certificate: Path | None = None
    key: Path | None = None
    user: str | None = None
    password: str | None = field(default=None, repr=False)
    mechanism: str = "PLAIN"

    def ssl_context(self) -> ssl.SSLContext | None:
        if not (self.tls or self.ca or self.certificate):
            return None
        try:
            context = ssl.create_default_context(cafile=self.ca)
            if self.certificate:
                context.load_cert_chain(self.certificate, self.key)
        except OSError as error:
            raise MoodtideError(
                f"Kafka's TLS files are not PEM, or do not match: {error}"
            ) from None
        return context

    def admin(self) -> KafkaAdminClient:
        return KafkaAdminClient(**self._settings())

    def producer(self) -> KafkaProducer:
        """Idempotent, so retries keep the order, and confirmed by all in-sync replicas."""
        return KafkaProducer(
            **self._settings(),
            enable_idempotence=True,
            acks="all",
            allow_auto_create_topics=False,
            linger_ms=5,
            max_request_size=2 * limits.RECORD_BYTES,  # each topic's own limit is checked first
        )

    def consumer(self, group: str | None = None) -> KafkaConsumer:
        return KafkaConsumer(
            **self._settings(),
            group_id=group,
            enable_auto_commit=False,
            allow_auto_create_topics=False,
            isolation_level="read_committed",
            auto_offset_reset="none",
            max_partition_fetch_bytes=8 * 2**20,  # the default holds only ten photos, for a batch
        )

    @contextmanager
    def errors(self) -> Iterator[None]:
        try:
            yield
        except KafkaError as error:
            raise Outage(
                f"Kafka at {self.servers} failed: {error}. "
                "Check that it is up, and the --kafka address, TLS and SASL settings."
            ) from None

    def _settings(self) -> dict[str, Any]:
        context = self.ssl_context()
        settings = {
            "bootstrap_servers": self.servers.replace(" ", "").split(","),
            "bootstrap_timeout_ms": 10_000,
            "reconnect_backoff_max_ms": 2000,
            "security_protocol": "SASL_" * bool(self.user) + ("SSL" if context else "PLAINTEXT"),
            "ssl_context": context,
        }
        if self.user:
            settings["sasl_mechanism"] = self.mechanism
            settings["sasl_plain_username"] = self.user
            settings["sasl_plain_password"] = self.password
        return settings

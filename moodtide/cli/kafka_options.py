"""The settings that every Kafka command takes, written once."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from moodtide.cli.logs import start_logging
from moodtide.cli.options import setting
from moodtide.schemas.errors import needs_extra

if TYPE_CHECKING:
    from moodtide.stream.kafka.cluster import Cluster


class Mechanism(StrEnum):
    PLAIN = "PLAIN"
    SCRAM_SHA_256 = "SCRAM-SHA-256"
    SCRAM_SHA_512 = "SCRAM-SHA-512"


def _kafka(name: str, help: str, **more: Any) -> Any:
    return setting(name, help, rich_help_panel="Kafka", **more)


@dataclass
class Kafka:
    kafka: Annotated[str, _kafka("kafka", "Brokers, as host:port,host:port.")] = "127.0.0.1:9092"
    topic: Annotated[str, _kafka("kafka-topic", "The topic of posts.")] = "moodtide.posts"
    tls: Annotated[bool, _kafka("kafka-tls", "Use TLS; a CA or certificate implies it.")] = False
    ca: Annotated[Path | None, _kafka("kafka-ca", "PEM file of CAs to trust.", exists=True)] = None
    certificate: Annotated[
        Path | None, _kafka("kafka-cert", "This client's PEM certificate.", exists=True)
    ] = None
    key: Annotated[Path | None, _kafka("kafka-key", "Its PEM key.", exists=True)] = None
    user: Annotated[str | None, _kafka("kafka-user", "Log in with SASL.")] = None
    password: Annotated[
        str | None, _kafka("kafka-password", "Prefer the variable: flags show in process lists.")
    ] = None
    mechanism: Annotated[
        Mechanism, _kafka("kafka-mechanism", "For SASL.", case_sensitive=False)
    ] = Mechanism.PLAIN

    @property
    def dead_letters(self) -> str:
        return f"{self.topic}.dead"

    def cluster(self) -> Cluster:
        from moodtide.stream.kafka.cluster import Cluster

        if bool(self.user) != bool(self.password):
            raise typer.BadParameter("SASL needs both --kafka-user and MOODTIDE_KAFKA_PASSWORD.")
        files, login = (self.ca, self.certificate, self.key), (self.user, self.password)
        return Cluster(self.kafka, self.tls, *files, *login, self.mechanism.value)


def with_kafka(command: Callable[..., None]) -> Callable[..., None]:
    @wraps(command)
    def run(**given: Any) -> None:
        start_logging()
        with needs_extra("kafka"):
            command(**given)

    return run

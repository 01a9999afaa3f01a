"""The commit order: the store, then dead letters and results. Only then may offsets move."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from moodtide.inference.analyzer import Analyzer
from moodtide.schemas.errors import Outage
from moodtide.schemas.post import BadRecord
from moodtide.store import Store
from moodtide.stream.kafka import messages
from moodtide.stream.kafka.cluster import Cluster
from moodtide.stream.kafka.sender import Sender
from moodtide.stream.kafka.topics import Topic
from moodtide.stream.pipeline import Tally, process


@dataclass
class Handler:
    """It connects on first use, so it can be made in one process and run in another."""

    cluster: Cluster
    db: str
    dead_letters: Topic | None = None
    results: Topic | None = None
    models: Path | None = None
    triton: str | None = None
    images: bool = True
    threads: int | None = None

    @cached_property
    def analyzer(self) -> Analyzer:
        # Any producer can write to a topic, so no post may name a file on this machine.
        return Analyzer(
            self.models,
            images=self.images,
            image_root=None,
            threads=self.threads,
            triton=self.triton,
        )

    @cached_property
    def store(self) -> Store:
        return Store(self.db)

    @cached_property
    def sender(self) -> Sender:
        return Sender(self.cluster)

    def check(self) -> str:
        """Scores a post that is known to be good, and gives the model's version."""
        self.store.find([])
        return self.analyzer.analyze("Ready?").model_version

    def handle(self, batch: list[messages.Message]) -> Tally:
        tally = Tally()
        with tally.timing("parse"):
            records = list(map(messages.read, batch))
        positions = [message.position for message in batch]
        results = process(records, self.analyzer, self.store, tally, positions)
        outgoing = [
            messages.dead_letter(self.dead_letters, record, message)
            for record, message in zip(records, batch, strict=True)
            if self.dead_letters and isinstance(record, BadRecord)
        ]
        if self.results:
            outgoing += [messages.result(self.results, *pair) for pair in results.items()]
        if outgoing:
            with tally.timing("send"):
                self._send(outgoing)
        return tally

    def _send(self, outgoing: list[messages.Outgoing]) -> None:
        sender = self.sender
        try:
            sender.send(outgoing)
        except Outage:
            del self.sender  # an idempotent producer that has given up on a batch stays broken
            sender.close()
            raise

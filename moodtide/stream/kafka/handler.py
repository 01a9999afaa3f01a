"""The commit order: the store, then dead letters and results. Only then may offsets move."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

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
    # With no image root: any producer can write to a topic, so no post may name a local file.
    load: Callable[[], Analyzer]
    dead_letters: Topic | None = None
    results: Topic | None = None
    backfill: bool = False

    @cached_property
    def analyzer(self) -> Analyzer:
        return self.load()

    @cached_property
    def store(self) -> Store:
        return Store(self.db)

    @cached_property
    def sender(self) -> Sender:
        return Sender(self.cluster)

    def check(self) -> str:
        """Scores a post that is known to be good, and gives the model's version."""
        self.store.survey([])
        return self.analyzer.analyze("Ready?").model_version

    def handle(self, batch: list[messages.Message]) -> Tally:
        tally = Tally()
        with tally.timing("parse"):
            read = [(event, message) for message in batch for event in messages.read(message)]
        records, positions = [event for event, _ in read], [each.position for _, each in read]
        results = process(records, self.analyzer, self.store, tally, positions, self.backfill)
        outgoing = [
            messages.dead_letter(self.dead_letters, record, message)
            for record, message in read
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

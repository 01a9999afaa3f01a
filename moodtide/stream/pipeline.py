"""The batch function: analyse what the store lacks, and commit it."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from moodtide.inference.analyzer import Analyzer
from moodtide.schemas.analysis import Analysis
from moodtide.schemas.position import Position, supersedes
from moodtide.schemas.post import BadRecord, Identity, Post, Record
from moodtide.store import Store


@dataclass
class Tally:
    """Every record read is counted once in `statuses`."""

    statuses: Counter[str] = field(default_factory=Counter)
    already_stored: int = 0
    seconds: dict[str, float] = field(default_factory=lambda: defaultdict(float))  # by stage

    def add(self, other: "Tally") -> None:
        self.statuses.update(other.statuses)
        self.already_stored += other.already_stored
        for stage, seconds in other.seconds.items():
            self.seconds[stage] += seconds

    @contextmanager
    def timing(self, stage: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self.seconds[stage] += time.perf_counter() - started


def process(
    batch: Sequence[Record],
    analyzer: Analyzer,
    store: Store,
    tally: Tally,
    positions: Sequence[Position | None] = (),
) -> dict[Identity, Analysis]:
    """When this returns, the whole batch is committed. Calling it again changes nothing.

    Records from Kafka come with their `positions`. It gives each post's result, unless the store
    has a later version of that post.
    """
    latest: dict[Identity, Post] = {}
    places: dict[Identity, Position | None] = {}
    for record, place in zip(batch, positions or [None] * len(batch), strict=True):
        if isinstance(record, Post) and not supersedes(places.get(record.identity), place):
            latest[record.identity], places[record.identity] = record, place
    with tally.timing("lookup"):
        stored = store.find(latest)
        outdated = {name for name, old in stored.items() if supersedes(old.position, places[name])}
        keys = {
            name: old.key
            for name, old in stored.items()
            if name in outdated
            or (old.model_version, old.digest) == (analyzer.model_version, latest[name].digest())
        }
        known = store.analyses(keys.values())
        results = {name: known[key] for name, key in keys.items() if key in known}
    tally.already_stored += len(results)
    due = [name for name in latest if name not in results]
    # A post that comes again unchanged takes its new position, to outrank any edit in between.
    moved = [
        name
        for name in results.keys() - outdated
        if places[name] not in (None, stored[name].position)
    ]
    with tally.timing("analyse"):
        results.update(zip(due, analyzer.analyze(latest[name] for name in due), strict=True))
    with tally.timing("store"):
        bad = [record for record in batch if isinstance(record, BadRecord)]
        store.write([(latest[name], results[name]) for name in due + moved], bad, places)
    tally.statuses.update(
        results[record.identity].status if isinstance(record, Post) else "rejected"
        for record in batch
    )
    return {name: results[name] for name in latest if name not in outdated}

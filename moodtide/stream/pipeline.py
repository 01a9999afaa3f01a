"""The batch function: analyse what the store lacks, and commit it."""

from collections import Counter
from dataclasses import dataclass, field

from moodtide.inference.analyzer import Analyzer
from moodtide.schemas.post import BadRecord, Post, Record
from moodtide.store import Store


@dataclass
class Tally:
    """Every record read is counted once in `statuses`."""

    statuses: Counter[str] = field(default_factory=Counter)
    already_stored: int = 0


def process(
    batch: list[Record], source: str, analyzer: Analyzer, store: Store, tally: Tally
) -> None:
    """When this returns, the whole batch is committed. Calling it again changes nothing."""
    posts = [record for record in batch if isinstance(record, Post)]
    bad = [record for record in batch if isinstance(record, BadRecord)]
    latest = {(post.platform, post.id): post for post in posts}
    statuses = store.current(list(latest.values()), analyzer.model_version)
    tally.already_stored += len(statuses)
    due = {key: post for key, post in latest.items() if key not in statuses}
    results = analyzer.analyze(due.values())
    store.write(list(zip(due.values(), results, strict=True)), bad, source)
    statuses |= {key: result.status for key, result in zip(due, results, strict=True)}
    tally.statuses.update(statuses[post.platform, post.id] for post in posts)
    tally.statuses["rejected"] += len(bad)

"""The batch function: analyse what the store lacks, and commit it."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from moodtide.inference.analyzer import Analyzer
from moodtide.schemas.analysis import Analysis
from moodtide.schemas.events import Change, Deletion, Event, outcome
from moodtide.schemas.position import Position
from moodtide.schemas.post import BadRecord, Identity, Post
from moodtide.store import Store
from moodtide.store.reading import Version
from moodtide.text.topics import Topics


@dataclass
class Tally:
    """Every record read is counted once in `statuses`."""

    statuses: Counter[str] = field(default_factory=Counter)
    already_stored: int = 0
    replaced: int = 0  # by another post of the same id, which did not say that it was an edit
    seconds: dict[str, float] = field(default_factory=lambda: defaultdict(float))  # by stage

    def add(self, other: Tally) -> None:
        self.statuses.update(other.statuses)
        self.already_stored += other.already_stored
        self.replaced += other.replaced
        for stage, seconds in other.seconds.items():
            self.seconds[stage] += seconds

    @contextmanager
    def timing(self, stage: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self.seconds[stage] += time.perf_counter() - started


def process(
    batch: Sequence[Event],
    analyzer: Analyzer,
    store: Store,
    tally: Tally,
    positions: Sequence[Position | None] = (),
    backfill: bool = False,
) -> dict[Identity, Analysis]:
    """When this returns, the whole batch is committed. Calling it again changes nothing.

    Records from Kafka come with their `positions`. A `backfill` raises no alert. It gives each
    post's result, unless the store has a later version of that post or it has been deleted.
    """
    latest, versions = _latest(batch, positions)
    changes = [event for event in batch if isinstance(event, Change)]
    if changes:  # first, so that they hold for this batch's own posts
        with tally.timing("store"):
            store.write([], changes=changes)
    with tally.timing("lookup"):
        stored, gone, topics = store.survey(latest.values())
        # A deletion may name an edit before it comes. Only now is it known whose edit that was.
        firsts = [Deletion(platform=n[0], id=n[1] or "") for n in gone if latest[n].aliases]
        latest = {name: post for name, post in latest.items() if name not in gone}
        stored = {name: old for name, old in stored.items() if name not in gone}
        outdated = {name for name, old in stored.items() if old.version.outranks(versions[name])}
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
    tally.replaced += sum(
        stored[name].digest not in (None, latest[name].digest()) and not latest[name].edited_at
        for name in stored.keys() & due
    )
    places = {name: version.position for name, version in versions.items()}
    # A post that comes again unchanged takes its new position, to outrank any edit in between.
    moved = [
        name
        for name in results.keys() - outdated
        if places[name] not in (None, stored[name].version.position)
    ]
    with tally.timing("analyse"):
        asked = (with_topics(latest[name], topics) for name in due)
        results.update(zip(due, analyzer.analyze(asked), strict=True))
    with tally.timing("store"):
        bad = [event for event in batch if isinstance(event, BadRecord)]
        pairs = [(latest[name], results[name]) for name in due + moved]
        store.write(pairs, bad, places, firsts, backfill)
    tally.statuses.update(
        results[event.identity].status
        if isinstance(event, Post) and event.identity in results
        else outcome(event)
        for event in batch
    )
    return {name: results[name] for name in latest if name not in outdated}


def with_topics(post: Post, topics: Topics) -> Post:
    """The terms that put a post in a topic are scored, as its own targets are."""
    terms = topics.targets(post.text)
    return post.model_copy(update={"targets": post.targets + terms}) if terms else post


def _latest(
    batch: Sequence[Event], positions: Sequence[Position | None]
) -> tuple[dict[Identity, Post], dict[Identity, Version]]:
    latest: dict[Identity, Post] = {}
    versions: dict[Identity, Version] = {}
    for event, place in zip(batch, positions or [None] * len(batch), strict=True):
        if isinstance(event, Post):
            name, version = event.identity, Version(event.edited_at, place)
            if not (name in versions and versions[name].outranks(version)):
                latest[name], versions[name] = event, version
    return latest, versions

"""A backfill: part of a topic through the same handler, beside the live workers."""

import logging
import math
import time
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from kafka import KafkaConsumer, TopicPartition
from tqdm import tqdm

from moodtide.schemas.errors import MoodtideError
from moodtide.schemas.position import Position
from moodtide.store import Store
from moodtide.stream.kafka import messages, ranges
from moodtide.stream.kafka.delivery import BATCH_MESSAGES, Delivery
from moodtide.stream.kafka.ranges import Ranges
from moodtide.stream.kafka.topics import Topic
from moodtide.stream.pipeline import Tally

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Span:
    """Each start is inside it, and each end is not."""

    since: datetime | None = None
    until: datetime | None = None
    start_offset: int | None = None
    end_offset: int | None = None
    partitions: tuple[int, ...] = ()

    @property
    def milliseconds(self) -> tuple[float, float]:
        return (
            self.since.timestamp() * 1000 if self.since else -math.inf,
            self.until.timestamp() * 1000 if self.until else math.inf,
        )


def replay(
    consumer: KafkaConsumer,
    topic: Topic,
    span: Span,
    rate: float | None,
    delivery: Delivery,
    store: Store,
) -> Tally:
    """Progress is kept in the store, so a killed replay goes on from its last batch."""
    name = f"replay {topic.name} {span} {delivery.ready()}"
    if saved := store.cursor(name):
        log.info("Going on from where this replay was stopped")
        plan = {partition: range(start, stop) for partition, start, stop in saved}
    else:
        plan = _plan(consumer, topic, span)
    since, until = span.milliseconds
    tally, total = Tally(), sum(map(len, plan.values()))
    at_once = min(math.ceil(rate / 4), BATCH_MESSAGES) if rate else BATCH_MESSAGES
    with tqdm(desc="Replaying", total=total, unit=" offsets", mininterval=1) as bar:
        for records, left in ranges.read(consumer, topic.name, plan, at_once):
            started = time.monotonic()
            batch = [
                messages.received(
                    Position(each.topic, each.partition, each.offset, each.timestamp),
                    each.key,
                    each.value,
                    each.headers,
                )
                for each in records
                if since <= each.timestamp < until
            ]
            tally.add(delivery.deliver(batch))
            progress = [[number, rest.start, rest.stop] for number, rest in left.items()]
            delivery.patiently(partial(store.set_cursor, name, progress or None))
            bar.update(total - sum(map(len, left.values())) - bar.n)
            if rate:
                time.sleep(max(len(batch) / rate - (time.monotonic() - started), 0))
    return tally


def _plan(consumer: KafkaConsumer, topic: Topic, span: Span) -> Ranges:
    held = ranges.extent(consumer, topic.name)
    if unknown := set(span.partitions) - held.keys():
        raise MoodtideError(f"{topic.name} has no partition {min(unknown)}.")

    def offset_at(partition: int, milliseconds: float) -> int:
        part = TopicPartition(topic.name, partition)
        found = consumer.offsets_for_times({part: max(math.ceil(milliseconds), 0)})[part]
        return int(found.offset) if found else held[partition].stop

    plan, (since, until) = {}, span.milliseconds
    for partition in span.partitions or held:
        first, stop = held[partition].start, held[partition].stop
        start = span.start_offset or 0
        if span.end_offset is not None:
            stop = min(stop, span.end_offset)
        # Where producers set the times, an early one can stand anywhere, so the end is read too.
        if span.until and topic.in_time_order:
            stop = min(stop, offset_at(partition, until))
        if span.since and (found := offset_at(partition, since)) > first:
            start = max(start, found)
        if removed := range(start, min(first, stop)):
            ranges.report_removed(topic.name, partition, removed)
        plan[partition] = range(max(start, first), stop)
    return plan

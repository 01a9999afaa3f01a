"""Reads a fixed stretch of each partition, outside any group's offsets, and then ends."""

import logging
from collections.abc import Iterator

from kafka import KafkaConsumer, TopicPartition
from kafka.consumer.fetcher import ConsumerRecord
from kafka.errors import OffsetOutOfRangeError

log = logging.getLogger(__name__)
Ranges = dict[int, range]  # offsets, by partition


def extent(consumer: KafkaConsumer, topic: str) -> Ranges:
    """What the topic holds now, short of any transaction that is still open."""
    parts = [TopicPartition(topic, each) for each in sorted(consumer.partitions_for_topic(topic))]
    first, end = consumer.beginning_offsets(parts), consumer.end_offsets(parts)
    return {part.partition: range(first[part], end[part]) for part in parts}


def report_removed(topic: str, partition: int, removed: range) -> None:
    log.warning(
        "Retention has removed offsets %d to %d of %s partition %d. They cannot be read.",
        *(removed.start, removed.stop - 1, topic, partition),
    )


def read(
    consumer: KafkaConsumer, topic: str, ranges: Ranges, at_once: int
) -> Iterator[tuple[list[ConsumerRecord], Ranges]]:
    """Each batch of records, with what is left to read after it."""
    left = {TopicPartition(topic, number): rest for number, rest in ranges.items() if rest}
    if left:
        consumer.assign(list(left))
    for part, rest in left.items():
        consumer.seek(part, rest.start)
    while left:
        try:
            polled = consumer.poll(1000, at_once)
        except OffsetOutOfRangeError:
            polled, held = {}, extent(consumer, topic)
            for part, rest in left.items():
                start, stop = held[part.partition].start, held[part.partition].stop
                if rest.start < start:
                    report_removed(topic, part.partition, range(rest.start, min(start, rest.stop)))
                left[part] = range(max(rest.start, start), min(rest.stop, stop))
                consumer.seek(part, left[part].start)
        batch = [each for part in polled for each in polled[part] if each.offset in left[part]]
        # By the consumer's position, since the last offsets may be markers or compacted away.
        left = {part: range(consumer.position(part), rest.stop) for part, rest in left.items()}
        consumer.pause(*(part for part, rest in left.items() if not rest))
        left = {part: rest for part, rest in left.items() if rest}
        yield batch, {part.partition: rest for part, rest in left.items()}

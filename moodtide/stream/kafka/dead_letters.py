"""Lists the dead letters that are waiting, and sends them through again."""

import logging
from collections.abc import Iterator
from typing import Any

from kafka import KafkaConsumer, OffsetAndMetadata, TopicPartition
from kafka.consumer.fetcher import ConsumerRecord

from moodtide.stream.kafka import ranges
from moodtide.stream.kafka.messages import CUT, LINE, POSITION, REASON, SOURCE, Outgoing
from moodtide.stream.kafka.sender import Sender
from moodtide.stream.kafka.topics import Topic

log = logging.getLogger(__name__)


def waiting(consumer: KafkaConsumer, topic: str) -> Iterator[list[ConsumerRecord]]:
    """Those not yet sent again. A record that was set aside twice, as after a crash, comes once."""
    plan, seen = {}, set()
    for number, held in ranges.extent(consumer, topic).items():
        resent = consumer.committed(TopicPartition(topic, number)) or 0
        plan[number] = range(max(held.start, resent), held.stop)
    for records, _ in ranges.read(consumer, topic, plan, 500):
        fresh = []
        for record in records:
            notes = _notes(record)
            identity = hash((*map(notes.get, (POSITION, SOURCE, LINE)), record.value))
            if identity not in seen:
                seen.add(identity)
                fresh.append(record)
        yield fresh


def describe(record: ConsumerRecord) -> dict[str, Any]:
    fields = {name.removeprefix("moodtide-"): note for name, note in _notes(record).items()}
    raw = {"key": record.key, "record": record.value}
    return fields | {
        name: None if data is None else data.decode(errors="backslashreplace")
        for name, data in raw.items()
    }


def resend(consumer: KafkaConsumer, dead_letters: str, topic: Topic, sender: Sender) -> int:
    """What fails again comes back as a new dead letter."""
    count = 0
    ends = {number: held.stop for number, held in ranges.extent(consumer, dead_letters).items()}
    for records in waiting(consumer, dead_letters):
        outgoing = []
        for record in records:
            notes = _notes(record)
            # A line of a file is mended in the file, and a cut or oversized record at its source.
            if POSITION in notes and CUT not in notes and len(record.value or b"") <= topic.room:
                first = [(POSITION, notes[POSITION].encode())]
                outgoing.append(Outgoing(topic.name, record.value, record.key, first))
            else:
                log.warning("This must be published again from its source: %s", notes)
        sender.send(outgoing)
        count += len(outgoing)
    consumer.commit(
        {TopicPartition(dead_letters, n): OffsetAndMetadata(end, "", -1) for n, end in ends.items()}
    )
    return count


def _notes(record: ConsumerRecord) -> dict[str, str]:
    ours = REASON, POSITION, SOURCE, LINE, CUT
    return {
        name: (note or b"").decode(errors="replace")
        for name, note in record.headers
        if name in ours
    }

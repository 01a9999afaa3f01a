"""Where a record stands in Kafka, which decides between two versions of a post."""

from typing import NamedTuple


class Position(NamedTuple):
    topic: str
    partition: int
    offset: int
    time: int  # the message's timestamp, in milliseconds

    def __str__(self) -> str:
        return "/".join(map(str, self))

    @classmethod
    def parse(cls, text: str) -> "Position":
        topic, partition, offset, time = text.split("/")
        if max(map(len, (partition, offset, time))) > 18:
            raise ValueError(text)  # no database column would hold it
        return cls(topic, int(partition), int(offset), int(time))


def supersedes(stored: Position | None, incoming: Position | None) -> bool:
    """Whether `incoming` is the older version, as a replay or a slow worker may bring.

    In one partition the later offset wins, unless the other is later in time: then the topic has
    been made anew, and its offsets began again.
    """
    if not (stored and incoming):
        return False
    if stored[:2] == incoming[:2]:
        return stored.offset > incoming.offset and stored.time >= incoming.time
    return stored.time > incoming.time

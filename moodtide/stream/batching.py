"""Groups records into batches without ever waiting for a batch to fill."""

import threading
from collections.abc import Iterable, Iterator

from moodtide.schemas.events import Entry
from moodtide.schemas.post import BadRecord, Post, is_link

BATCH_RECORDS = 512
FIRST_RECORDS = 32  # so that the first results come soon; the bound then doubles
BATCH_BYTES = 16 * 2**20
# A batch with links holds more, so that there is work to do while a dead one times out.
_WITH_LINKS = 1024, 8 * BATCH_BYTES


def batches(records: Iterable[Entry]) -> Iterator[list[Entry]]:
    """Each batch is what a reader thread has gathered since the last, up to a bound.

    A file gives full batches, and a slow pipe gives each record at once.
    """
    buffer = _Buffer()
    threading.Thread(target=buffer.fill, args=[records], name="reader", daemon=True).start()
    try:
        while batch := buffer.take():
            yield batch
    finally:
        buffer.close()
    if buffer.failure:
        raise buffer.failure


class _Buffer:
    def __init__(self) -> None:
        self.failure: Exception | None = None
        self._changed = threading.Condition()
        self._records: list[Entry] = []
        self._bytes, self._linked, self._closed = 0, False, False
        self._most = FIRST_RECORDS

    def fill(self, records: Iterable[Entry]) -> None:
        try:
            for record in records:
                with self._changed:
                    self._changed.wait_for(lambda: self._closed or self._has_room())
                    if self._closed:
                        return
                    self._records.append(record)
                    self._bytes += _size(record)
                    if isinstance(record.event, Post) and _has_links(record.event):
                        self._linked = True
                    self._changed.notify()
        except Exception as error:  # raised by the consumer, after the records that came before it
            self.failure = error
        self.close()

    def take(self) -> list[Entry]:
        with self._changed:
            self._changed.wait_for(lambda: self._records or self._closed)
            batch, self._records, self._bytes, self._linked = self._records, [], 0, False
            self._most = min(2 * self._most, BATCH_RECORDS)
            self._changed.notify()
        return batch

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()

    def _has_room(self) -> bool:
        records, size = _WITH_LINKS if self._linked else (self._most, BATCH_BYTES)
        return len(self._records) < records and self._bytes < size


def _has_links(post: Post) -> bool:
    return bool(post.custom_emoji) or any(map(is_link, post.images))


def _size(entry: Entry) -> int:
    if isinstance(event := entry.event, BadRecord):
        return len(event.raw)
    own = sum(len(cell) for cell in (entry.row or {}).values() if isinstance(cell, str | bytes))
    if not isinstance(event, Post):
        return own
    # Text weighs more than its bytes: it is what takes time, and results wait for their batch.
    return own + 400 * len(event.text) + sum(len(str(image)) for image in event.images)

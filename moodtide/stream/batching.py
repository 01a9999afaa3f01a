"""Groups records into batches without ever waiting for a batch to fill."""

import threading
from collections.abc import Iterable, Iterator

from moodtide.schemas.post import BadRecord, Record

BATCH_RECORDS = 128
BATCH_BYTES = 16 * 2**20


def batches(records: Iterable[Record]) -> Iterator[list[Record]]:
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
        self._records: list[Record] = []
        self._bytes, self._closed = 0, False

    def fill(self, records: Iterable[Record]) -> None:
        try:
            for record in records:
                with self._changed:
                    self._changed.wait_for(lambda: self._closed or self._has_room())
                    if self._closed:
                        return
                    self._records.append(record)
                    self._bytes += _size(record)
                    self._changed.notify()
        except Exception as error:  # raised by the consumer, after the records that came before it
            self.failure = error
        self.close()

    def take(self) -> list[Record]:
        with self._changed:
            self._changed.wait_for(lambda: self._records or self._closed)
            batch, self._records, self._bytes = self._records, [], 0
            self._changed.notify()
        return batch

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()

    def _has_room(self) -> bool:
        return len(self._records) < BATCH_RECORDS and self._bytes < BATCH_BYTES


def _size(record: Record) -> int:
    if isinstance(record, BadRecord):
        return len(record.raw)
    # Text weighs more than its bytes: it is what takes time, and results wait for their batch.
    return 400 * len(record.text) + sum(len(str(image)) for image in record.images)

"""Groups records into batches without ever waiting for a batch to fill."""

import threading
from collections.abc import Iterable, Iterator

from moodtide.schemas.post import BadRecord, Record

BATCH_RECORDS = 128
BATCH_BYTES = 16 * 2**20


def _size(record: Record) -> int:
    if isinstance(record, BadRecord):
        return len(record.raw)
    # Text weighs more than its bytes: it is what takes time, and results wait for their batch.
    return 100 * len(record.text) + sum(len(str(image)) for image in record.images)


def batches(records: Iterable[Record]) -> Iterator[list[Record]]:
    """Each batch is what a reader thread has gathered since the last, up to a bound.

    A file gives full batches, and a slow pipe gives each record at once.
    """
    changed = threading.Condition()
    waiting: list[Record] = []
    size, finished, abandoned = 0, False, False
    failure: Exception | None = None

    def read() -> None:
        nonlocal size, finished, failure
        try:
            for record in records:
                with changed:
                    changed.wait_for(
                        lambda: abandoned or (len(waiting) < BATCH_RECORDS and size < BATCH_BYTES)
                    )
                    if abandoned:
                        return
                    waiting.append(record)
                    size += _size(record)
                    changed.notify()
        except Exception as error:  # raised below, after the records that came before it
            failure = error
        with changed:
            finished = True
            changed.notify()

    threading.Thread(target=read, name="reader", daemon=True).start()
    try:
        while True:
            with changed:
                changed.wait_for(lambda: waiting or finished)
                batch, waiting, size = waiting, [], 0
                changed.notify()
            if not batch:
                break
            yield batch
    finally:
        with changed:
            abandoned = True
            changed.notify()
    if failure:
        raise failure

"""Compaction can leave a transaction's marker with no record in it.

Java's consumer passes over such a batch. aiokafka and kafka-python raise, and would never get past.
"""

from typing import Any


def tolerate(partition_records: Any, raised: type[Exception]) -> None:
    """Mends a client's `PartitionRecords` class."""
    is_abort = partition_records._contains_abort_marker

    def mended(self: Any, batch: Any) -> Any:
        try:
            return is_abort(self, batch)
        except raised:
            return False

    partition_records._contains_abort_marker = mended

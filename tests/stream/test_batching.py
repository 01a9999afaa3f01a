import queue

import pytest

from moodtide import Post
from moodtide.schemas.events import Entry
from moodtide.stream.batching import BATCH_BYTES, BATCH_RECORDS, FIRST_RECORDS, batches


def entry(**fields):
    return Entry(Post(**fields))


def test_order_is_kept_and_batches_are_bounded():
    posts = [entry(text=str(number)) for number in range(3000)]
    grouped = list(batches(posts))
    assert [post for batch in grouped for post in batch] == posts
    assert max(map(len, grouped)) <= BATCH_RECORDS
    assert len(grouped[0]) <= FIRST_RECORDS
    assert [len(batch) for batch in batches([entry(images=["a" * BATCH_BYTES])] * 3)] == [1, 1, 1]


def test_a_lone_record_does_not_wait_for_others():
    arriving = queue.Queue()
    grouped = batches(iter(arriving.get, None))
    arriving.put(entry(text="a"))
    assert next(grouped) == [entry(text="a")]
    arriving.put(None)
    assert list(grouped) == []


def test_a_failing_source_gives_its_records_first():
    def source():
        yield entry(text="a")
        raise OSError("gone")

    grouped = batches(source())
    assert next(grouped) == [entry(text="a")]
    with pytest.raises(OSError, match="gone"):
        next(grouped)

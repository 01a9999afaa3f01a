import queue

import pytest

from moodtide import Post
from moodtide.stream.batching import BATCH_BYTES, BATCH_RECORDS, batches


def test_order_is_kept_and_batches_are_bounded():
    posts = [Post(text=str(number)) for number in range(1000)]
    grouped = list(batches(posts))
    assert [post for batch in grouped for post in batch] == posts
    assert max(map(len, grouped)) <= BATCH_RECORDS
    assert [len(batch) for batch in batches([Post(images=["a" * BATCH_BYTES])] * 3)] == [1, 1, 1]


def test_a_lone_record_does_not_wait_for_others():
    arriving = queue.Queue()
    grouped = batches(iter(arriving.get, None))
    arriving.put(Post(text="a"))
    assert next(grouped) == [Post(text="a")]
    arriving.put(None)
    assert list(grouped) == []


def test_a_failing_source_gives_its_records_first():
    def source():
        yield Post(text="a")
        raise OSError("gone")

    grouped = batches(source())
    assert next(grouped) == [Post(text="a")]
    with pytest.raises(OSError, match="gone"):
        next(grouped)

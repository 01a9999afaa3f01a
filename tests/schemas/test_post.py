from datetime import UTC, datetime

import pytest

from moodtide.schemas import limits
from moodtide.schemas.post import BadRecord, Post, to_record


@pytest.mark.parametrize(
    "spelling",
    [
        "2027-01-31T09:30:00Z",
        "2027-01-31 17:30+08:00",
        "2027-01-31 09:30",
        "2027/01/31 09:30",
        "31.01.2027 09:30",
        "1/31/2027 9:30 AM",
        "Sun Jan 31 09:30:00 +0000 2027",
        "31 January 2027 09:30 UTC",
        "20270131093000",
        1801387800,
        1801387800000,
        "1801387800",
    ],
)
def test_times_however_spelt(spelling):
    assert Post(text="a", created_at=spelling).created_at == datetime(
        2027, 1, 31, 9, 30, tzinfo=UTC
    )


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"text": "a", "created_at": "01/02/2027"}, "more than one day"),
        ({"text": "a", "created_at": "March 5"}, "more than one day"),
        ({"text": "a", "created_at": "5 March 2027 10:00 CST"}, "not a time"),
        ({"text": "a", "created_at": "0001-01-01T00:00+08:00"}, "years 1 to 9999"),
        ({"text": "a", "id": 1.2345678901234567e18}, "id: "),
        ({"text": ["a"]}, "text: "),
        ({"content": "a"}, "its fields are 'content'"),
        (["a"], "must be a JSON object"),
        ({"text": "a" * (limits.TEXT_CHARACTERS + 1)}, "at most 100000"),
        ({"images": ["a"] * (limits.IMAGES + 1)}, "at most 20"),
    ],
)
def test_a_bad_record_says_why(fields, reason):
    record = to_record(fields)
    assert isinstance(record, BadRecord)
    assert reason in record.reason


def test_fields_as_people_write_them():
    record = to_record({"ID": 2**63 + 1, "Text": "hi", "images": None, "targets": "hi", "lang": ""})
    assert record == Post(id="9223372036854775809", text="hi", targets=["hi"])


def test_unstorable_characters_are_replaced_one_for_one():
    bad = "a\0b\ud83dc"
    post = Post(id=bad, platform=bad, author=bad, lang=bad, text=bad, images=[bad], targets=[bad])
    values = post.id, post.platform, post.author, post.lang, post.text, *post.images, *post.targets
    assert set(values) == {"a\ufffdb\ufffdc"}
    assert Post(text="plain\0").text == "plain\ufffd"

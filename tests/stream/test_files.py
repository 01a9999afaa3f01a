import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moodtide.schemas import limits
from moodtide.schemas.errors import SourceError
from moodtide.schemas.post import BadRecord, Post
from moodtide.stream.files import HEAD_BYTES, InputFormat, read_records

TEXTS = ["这个手机的电池太差了", "Love it 😍", "服务很好，下次还来", "one\u2028post"]
FILES = {
    "a.txt": "\n".join(TEXTS) + "\n",
    "a.jsonl": "".join(json.dumps({"text": text}, ensure_ascii=False) + "\n" for text in TEXTS),
}
SAVED = {
    "as is": str.encode,
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "GB18030": lambda text: text.encode("gb18030"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "empty rows": lambda text: ("\n" + text.replace("\n", "\n \n\n")).encode(),
    "no last line end": lambda text: text.rstrip("\n").encode(),
}


def read(data, name="standard input", **options):
    return list(read_records(io.BufferedReader(io.BytesIO(data), HEAD_BYTES), name, **options))


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("how", SAVED)
def test_a_file_however_saved_gives_the_same_posts_and_ids(name, how):
    posts = read(SAVED[how](FILES[name]))
    assert [post.text for post in posts] == TEXTS
    assert posts == read(FILES[name].encode(), name)


def test_a_bad_record_keeps_its_line_bytes_and_reason():
    lines = [
        b"oops",
        '{"text": "好"}'.encode(),
        b"",
        b'{"text": "\xff\xfe"}',
        b"[" * 99_999,
        b'{"id": 5}',
        b'{"text": "b"}',
    ]
    records = read(b"\n".join(lines))
    assert [record.text for record in records if isinstance(record, Post)] == ["好", "b"]
    bad = [record for record in records if isinstance(record, BadRecord)]
    assert [(record.line, record.raw) for record in bad] == [
        (at, lines[at - 1]) for at in (1, 4, 5, 6)
    ]
    for record, reason in zip(
        bad, ["not valid JSON", "--encoding", "nested", "'text'"], strict=True
    ):
        assert reason in record.reason


def test_another_encoding_is_named_not_guessed():
    data = "The café isn’t open\n".encode("cp1252")
    assert "--encoding" in read(data)[0].reason
    assert read(data, encoding="cp1252")[0].text == "The café isn’t open"


def test_a_stray_byte_does_not_change_the_other_lines():
    """These bytes also happen to be valid GB18030."""
    good, bad = read("so good 😍\n".encode() + b"caf\xe9s\n")
    assert (good.text, bad.line) == ("so good 😍", 2)


def test_an_oversized_record_alone_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "RECORD_BYTES", 2**20)
    bad, good = read(b"a" * 2**22 + b"\nfine\n")
    assert (bad.line, bad.reason, good.text) == (1, "the record is longer than 1 MB", "fine")


def test_repeats_of_a_text_get_different_ids():
    assert len({post.id for post in read(b"same\n" * 20)}) == 20
    assert read(b"monday\nsame\n")[1].id != read(b"tuesday\nsame\n")[1].id


def test_a_file_that_has_grown_keeps_its_ids():
    assert read(b"one\ntwo\nthree\n")[:2] == read(b"one\ntwo\n")


@pytest.mark.parametrize(
    ("data", "name"),
    [
        (b"id,text\n1,hi\n", "a.CSV"),
        (b'[{"text": "hi"}]', "-"),
        (b'{\r\n "text": "hi"\r\n}', "a.json"),
    ],
)
def test_other_formats_are_refused_not_misread(data, name):
    with pytest.raises(SourceError, match="one post a line"):
        read(data, name)


def test_text_that_looks_a_little_like_json_is_text():
    assert [post.text for post in read("[哈哈]好\n{hugs} to all\n".encode())] == [
        "[哈哈]好",
        "{hugs} to all",
    ]


values = st.recursive(
    st.none() | st.integers() | st.floats() | st.text(st.characters(exclude_categories=[])),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner, max_size=2)
    ),
    max_leaves=3,
)
objects = st.dictionaries(st.sampled_from(list(Post.model_fields)), values).map(
    lambda fields: json.dumps(fields).encode()
)


@given(
    st.lists(objects | st.binary().map(lambda data: b"x" + data.translate(None, b"\r\n"))),
    st.sampled_from(InputFormat),
)
def test_every_line_becomes_exactly_one_record(lines, form):
    assert len(read(b"\n".join(lines), form=form, encoding="utf-8")) == len(lines)

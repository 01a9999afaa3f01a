import gzip
import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from moodtide.schemas import limits
from moodtide.schemas.errors import SourceError
from moodtide.schemas.events import Event
from moodtide.schemas.post import BadRecord, Post
from moodtide.stream.readers import documents
from moodtide.stream.readers.files import InputFormat
from tests.stream.readers.reading import read

TEXTS = ["这个手机的电池太差了", "Love it 😍", "服务很好，下次还来", "one\u2028post"]
FILES = {
    "a.txt": "\n".join(TEXTS) + "\n",
    "a.jsonl": "".join(json.dumps({"text": text}, ensure_ascii=False) + "\n" for text in TEXTS),
    "a.json": json.dumps([{"text": text} for text in TEXTS], ensure_ascii=False, indent=1),
    "b.json": json.dumps({"posts": [{"Content": text} for text in TEXTS]}, ensure_ascii=False),
}
SAVED = {
    "as is": str.encode,
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "GB18030": lambda text: text.encode("gb18030"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "empty rows": lambda text: ("\n" + text.replace("\n", "\n \n\n")).encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
    "no last line end": lambda text: text.rstrip("\n").encode(),
}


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


def test_an_id_is_the_one_that_release_0_1_gave():
    assert read(b'{"text": "hi", "url": "https://a.example"}')[0].id == "mef37f896f53b7b3333be"


@pytest.mark.parametrize(
    ("data", "why"),
    [
        (b"\xd0\xcf\x11\xe0", "Save it as .xlsx"),
        (b"\x89PNG", "an image"),
        (b"PK\3\4", "no xlsx file"),
        (b"PAR1\x15", "no Parquet file"),
        (gzip.compress(b"one\ntwo\n", mtime=0)[:-6], "cut off"),
    ],
)
def test_other_formats_are_refused_not_misread(data, why):
    with pytest.raises(SourceError, match=why):
        read(data)


@pytest.mark.parametrize(
    "text", ["[哈哈]好\n{hugs} to all", "Like, comment, share\nNo, thanks", "text\nme later"]
)
def test_text_that_looks_a_little_like_another_format_is_text(text):
    assert [post.text for post in read(text.encode())] == text.split("\n")


def test_one_bad_item_of_an_array_costs_only_itself(monkeypatch):
    monkeypatch.setattr(limits, "RECORD_BYTES", 2**20)
    items = "{oops}", json.dumps({"text": '\\"]}' * 2**19}), "[" * 2**18 + "]" * 2**18, "7"
    data = '[{"text": "a"},\n' + ",\n".join(items) + ',\n{"text": "b"},\n{"text": "cut'
    first, *bad, last, cut = read(data.encode())
    assert (first.text, last.text, cut.line) == ("a", "b", 7)
    for record, why in zip(bad, ["not valid JSON", "longer", "nested", "object"], strict=True):
        assert why in record.reason


@given(
    st.lists(st.text('"\\[]{},\n好a'), min_size=1), st.integers(1, 9), st.sampled_from([None, 1])
)
def test_an_array_is_cut_alike_wherever_its_chunks_end(texts, chunk, indent):
    data = json.dumps([{"text": text, "more": [{}, [text]]} for text in texts], indent=indent)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(documents, "_CHUNK", chunk)
        assert [post.text for post in read(data.encode())] == texts


PIECES = [
    *(b"id,text,date\n", b'[{"', b'{"data":', b"PK\3\4", b"PAR1\x15", b"\x1f\x8b", b"\xff\xfe"),
    *(b"event: update\ndata:", b'"', b",", b"\n", b"\r", b"\t", b"\0", b"}", b"01/02/2027", b"\\"),
]


@settings(max_examples=400)
@given(
    st.lists(st.sampled_from(PIECES) | st.binary(max_size=4), max_size=12),
    st.sampled_from(["a", "a.csv", "a.json"]),
)
def test_no_bytes_crash_a_reader(pieces, name):
    with suppress(SourceError):
        assert all(isinstance(event, Event) for event in read(b"".join(pieces), name))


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
    st.sampled_from([InputFormat.JSONL, InputFormat.TEXT]),
)
def test_every_line_becomes_exactly_one_record(lines, form):
    assert len(read(b"\n".join(lines), form=form, encoding="utf-8")) == len(lines)

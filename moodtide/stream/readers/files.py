"""Tells a file's format and encoding, and gives each of its posts an id."""

import gzip
import hashlib
import io
import re
import shutil
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from enum import StrEnum
from pathlib import PurePath
from typing import Any

import chardet

from moodtide.schemas.errors import SourceError
from moodtide.schemas.events import Entry
from moodtide.schemas.post import CONTENT, BadRecord, Post
from moodtide.stream.columns import Layout
from moodtide.stream.readers import delimited, documents, lines, tables, workbooks

HEAD_BYTES = 65_536
SUFFIXES = ".csv", ".tsv", ".xlsx", ".parquet", ".json", ".jsonl", ".ndjson", ".txt", ".gz"
_ENCODINGS = "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030"
_UTF8_LETTER = re.compile(rb"[\xc2-\xdf][\x80-\xbf]|[\xe0-\xf4][\x80-\xbf]{2}")
_OBJECT = re.compile(r'\s*\{\s*["}]')
_DOCUMENT = re.compile(r'\s*(?:\[\s*\{\s*"|\{\s*\n\s*"|\[\s*\]\s*$)')
_SERVER_EVENTS = re.compile(r"^event: ?[\w.]+\r?\ndata:", re.MULTILINE)
_UNREAD = {
    re.compile(rb"\xd0\xcf\x11\xe0"): "an .xls or encrypted Office file. Save it as .xlsx or CSV",
    re.compile(rb"%PDF-"): "a PDF",
    re.compile(rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP", re.DOTALL): "an image",
    re.compile(
        rb"BZh[1-9]1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a|.{257}ustar[\0 ]", re.DOTALL
    ): "an archive. Unpack it first",
}


class InputFormat(StrEnum):
    JSONL = "jsonl"
    JSON = "json"
    CSV = "csv"
    TEXT = "text"


def read_file(
    stream: io.BufferedReader[Any],
    name: str,
    form: InputFormat | None = None,
    encoding: str | None = None,
    layout: Layout | None = None,
) -> Iterator[Entry]:
    """Streams, so a line is given as soon as it has arrived. Every post comes with an id."""
    try:
        if stream.peek(2)[:2] == b"\x1f\x8b":
            unpacked: Any = gzip.GzipFile(fileobj=stream)
            stream = io.BufferedReader(_AsItComes(unpacked), HEAD_BYTES)
        for entry in with_stable_ids(_entries(stream, name, form, encoding, layout or Layout())):
            if isinstance(entry.event, BadRecord):
                entry = entry._replace(event=replace(entry.event, source=name))
            yield entry
    except (EOFError, UnicodeError, gzip.BadGzipFile, zlib.error) as error:
        raise SourceError(f"{name} is cut off or damaged: {error}") from error


def with_stable_ids(entries: Iterable[Entry]) -> Iterator[Entry]:
    """Gives each post without an id the same one on every import, whatever the file is called.

    Its position keeps repeats of a text apart. The post before it keeps apart two files that
    happen to hold the same common words on the same line.
    """
    before = ""
    for position, entry in enumerate(entries):
        if isinstance(post := entry.event, Post) and not post.id:
            digest = post.digest(CONTENT)
            id_ = hashlib.sha256(f"{position}:{before}:{digest}".encode()).hexdigest()[:20]
            entry, before = Entry(post.model_copy(update={"id": f"m{id_}"}), entry.row), digest
        yield entry


class _AsItComes(io.RawIOBase):
    """So that a cut-off archive still gives all that it has."""

    def __init__(self, source: gzip.GzipFile) -> None:
        self._source = source

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._source.readinto1(buffer)


def _entries(
    stream: io.BufferedReader[Any],
    name: str,
    form: InputFormat | None,
    encoding: str | None,
    layout: Layout,
) -> Iterator[Entry]:
    head = stream.peek(HEAD_BYTES)[:HEAD_BYTES]
    if head.startswith((b"PK\3\4", b"PAR1\x15")):
        read = workbooks.xlsx if head.startswith(b"PK") else workbooks.parquet
        with tempfile.TemporaryFile() as copy:
            if not stream.seekable():  # both formats keep their index at the end
                shutil.copyfileobj(stream, copy)
            yield from read(stream if stream.seekable() else copy, name, layout)
        return
    for start, kind in _UNREAD.items():
        if start.match(head):
            raise SourceError(f"{name} is {kind}. Moodtide reads {', '.join(SUFFIXES)}.")
    try:
        opening = head.decode(encoding or _encoding_of(head), "replace").lstrip("\ufeff")
    except LookupError:
        raise SourceError(f"{encoding!r} is not a text encoding.") from None
    form = form or _format_of(name, opening, layout)
    encoding = encoding or _encoding_of(head, from_excel=form is InputFormat.CSV)
    text = io.TextIOWrapper(stream, encoding, "surrogateescape")
    if form is InputFormat.CSV:
        separator, header = delimited.header_of(opening, layout)
        padded = any(cell.startswith(" ") for cell in header)
        yield from tables.read(delimited.rows(text, separator, padded), name, layout, separator)
    elif form is InputFormat.JSON:
        yield from lines.json_records(documents.items(text), encoding, layout)
    elif form is InputFormat.JSONL:
        yield from lines.json_records(enumerate(lines.bounded(text), 1), encoding, layout)
    else:
        read_lines = lines.server_events if _SERVER_EVENTS.search(opening) else lines.plain_text
        yield from read_lines(text, layout)


def _encoding_of(head: bytes, from_excel: bool = False) -> str:
    """One damaged byte must not turn a UTF-8 file into another: no faint guess, and Windows-1252
    only for a table with no letter in UTF-8.
    """
    western = ["cp1252"] if from_excel and not _UTF8_LETTER.search(head) else []
    known = [*_ENCODINGS, *western]
    guess = chardet.detect(head, include_encodings=known, no_match_encoding="utf-8")
    believed = guess["encoding"] and not (head.isascii() and b"\0" not in head)
    return str(guess["encoding"]) if believed and guess["confidence"] > 0.01 else "utf-8"


def _format_of(name: str, head: str, layout: Layout) -> InputFormat:
    suffix = PurePath(name.lower().removesuffix(".gz")).suffix
    rows = [row for row in head.splitlines() if row.strip()]
    if _DOCUMENT.match(head) or (suffix == ".json" and head.lstrip().startswith("[")):
        return InputFormat.JSON
    objects = sum(bool(_OBJECT.match(row)) for row in rows)
    if suffix in (".jsonl", ".ndjson", ".json") or 4 * objects >= max(len(rows), 1):
        return InputFormat.JSONL
    if suffix in (".csv", ".tsv") or layout.chosen:
        return InputFormat.CSV
    separator, header = delimited.header_of(head, layout)
    has_text, known, width = tables.fit(header, layout)
    # A post may well hold a word such as "comment" between commas. A table has them on every line.
    regular = len(rows) > 1 and all(separator in row for row in rows[:2])
    is_names = width > 1 and all(re.fullmatch(r"(\w[\w ]{0,30})?", cell) for cell in header)
    is_table = has_text and (known > 1 or (is_names and regular))
    return InputFormat.CSV if is_table else InputFormat.TEXT

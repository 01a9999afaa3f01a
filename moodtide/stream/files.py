"""Reads JSON Lines or plain text as records, one for each line that is not blank."""

import hashlib
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from enum import StrEnum
from pathlib import PurePath

import chardet

from moodtide.schemas import limits
from moodtide.schemas.errors import SourceError
from moodtide.schemas.post import CONTENT, BadRecord, Post, Record, from_json, to_record

HEAD_BYTES = 65_536
_KEPT_OF_OVERSIZED = 4096
_ENCODINGS = "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030"
_OBJECT = re.compile(r'\s*\{\s*["}]')
_DOCUMENT = re.compile(r'\s*(?:\[\s*\{\s*"|\{\s*\n\s*")')
_UNDECODED = re.compile("[\udc80-\udcff]")
_OTHER_FORMATS = {".csv", ".tsv", ".xls", ".xlsx", ".parquet", ".gz", ".zip", ".pdf", ".docx"}
_PICTURES = {".jpg", ".jpeg", ".png", ".gif", ".webp"}


class InputFormat(StrEnum):
    JSONL = "jsonl"
    TEXT = "text"


def read_records(
    stream: io.BufferedReader,
    name: str,
    form: InputFormat | None = None,
    encoding: str | None = None,
) -> Iterator[Record]:
    """Streams, so a line is given as soon as it has arrived. Every post comes with an id."""
    head = stream.peek(HEAD_BYTES)[:HEAD_BYTES]
    encoding = encoding or _encoding_of(head)
    try:
        lines = io.TextIOWrapper(stream, encoding, "surrogateescape")
    except LookupError:
        raise SourceError(f"{encoding!r} is not a text encoding.") from None
    form = form or _format_of(name, head.decode(encoding, "replace").lstrip("\ufeff"))
    try:
        yield from with_stable_ids(_records(lines, name, form, encoding))
    except UnicodeError as error:
        raise SourceError(f"{name} is cut off or is not {encoding}: {error}") from error


def with_stable_ids(records: Iterable[Record]) -> Iterator[Record]:
    """Gives each post without an id the same one on every import, whatever the file is called.

    Its position keeps repeats of a text apart. The post before it keeps apart two files that
    happen to hold the same common words on the same line.
    """
    before = ""
    for position, record in enumerate(records):
        if isinstance(record, Post) and not record.id:
            digest = record.digest(CONTENT)
            id_ = hashlib.sha256(f"{position}:{before}:{digest}".encode()).hexdigest()[:20]
            record, before = record.model_copy(update={"id": f"m{id_}"}), digest
        yield record


def _records(
    lines: io.TextIOWrapper, name: str, form: InputFormat, encoding: str
) -> Iterator[Record]:
    too_long = BadRecord(f"the record is longer than {limits.RECORD_BYTES >> 20} MB")
    for number, (line, whole) in enumerate(_bounded(lines), 1):
        line = line.lstrip("\ufeff")  # joined files have one at each seam
        if line.strip():
            record = _parse(line, form, encoding) if whole else too_long
            if isinstance(record, BadRecord):
                raw = line.encode(errors="surrogateescape")
                record = replace(record, raw=raw, line=number, source=name)
            yield record


def _encoding_of(head: bytes) -> str:
    """One damaged byte must not turn a UTF-8 file into another: no Windows-1252, no faint guess."""
    guess = chardet.detect(head, include_encodings=_ENCODINGS, no_match_encoding="utf-8")
    return guess["encoding"] if guess["encoding"] and guess["confidence"] > 0.01 else "utf-8"


def _format_of(name: str, head: str) -> InputFormat:
    suffix = PurePath(name).suffix.lower()
    if suffix in _OTHER_FORMATS | _PICTURES or _DOCUMENT.match(head):
        kind = f"a {suffix} file" if suffix in _OTHER_FORMATS | _PICTURES else "one JSON document"
        raise SourceError(
            f"{name} is {kind}. Moodtide reads one post a line, as a JSON object or as plain text. "
            "If each line is one, pass --input-format."
        )
    rows = [row for row in head.splitlines() if row.strip()]
    objects = sum(bool(_OBJECT.match(row)) for row in rows)
    is_json = suffix in (".jsonl", ".ndjson", ".json") or 4 * objects >= max(len(rows), 1)
    return InputFormat.JSONL if is_json else InputFormat.TEXT


def _bounded(lines: io.TextIOWrapper) -> Iterator[tuple[str, bool]]:
    """Each line, and whether it is whole. An oversized one is passed over, never held."""
    while line := lines.readline(limits.RECORD_BYTES + 1):
        if line.endswith("\n") or len(line) <= limits.RECORD_BYTES:
            yield line.removesuffix("\n"), True
            continue
        beginning = line[:_KEPT_OF_OVERSIZED]
        while line and not line.endswith("\n"):
            line = lines.readline(2**20)
        yield beginning, False


def _parse(line: str, form: InputFormat, encoding: str) -> Record:
    if _UNDECODED.search(line):
        return BadRecord(
            f"the line is not valid {encoding}; if the file is in another encoding, pass --encoding"
        )
    return to_record({"text": line}) if form is InputFormat.TEXT else from_json(line)

"""From a table's rows to posts: the header, and what spreadsheets do to ids and dates."""

import json
import logging
import pickle
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import chain, islice, zip_longest
from typing import Any, NamedTuple

from moodtide.schemas.errors import SourceError
from moodtide.schemas.events import Entry
from moodtide.schemas.post import BadRecord
from moodtide.schemas.times import YEAR_LAST
from moodtide.stream import columns
from moodtide.stream.columns import Layout
from moodtide.stream.platforms import events_of
from moodtide.stream.readers.lines import entries

log = logging.getLogger(__name__)
TITLE_ROWS = 50  # how far down the header may be
_ROUNDED_ID = re.compile(r"\d(?:[.,]\d+)?[eE]\+\d\d")
_WRAPPED_ID = re.compile(r"""'(\d+)|="(\d+)"|(\d{1,15})\.0""")
_GUARDED_TEXT = re.compile(r"'\s*[=+\-@]")  # as `export` and others keep text from being a formula
_DAY_NUMBER = re.compile(r"[2-6]\d{4}(?:[.,]\d+)?")  # a spreadsheet's count of days
_LIST_PART = re.compile(
    r"""(?:https?://|data:)[^\s'"|]*?(?=[,;]\s*(?:https?://|data:|$)|[\s'"|]|$)"""
)


class Row(NamedTuple):
    line: int
    cells: Sequence[Any] | BadRecord
    raw: str | None = None


def fit(cells: Sequence[Any] | BadRecord, layout: Layout) -> tuple[bool, int, int]:
    """How like a header the row is. Without a column of text, the widest row is taken for it."""
    filled = [] if isinstance(cells, BadRecord) else [cell for cell in cells if _has(cell)]
    known = columns.recognised(filled, layout)
    return "text" in known, len(known), len(filled)


def read(rows: Iterable[Row], name: str, layout: Layout, separator: str = "") -> Iterator[Entry]:
    filled = (row for row in rows if isinstance(row.cells, BadRecord) or any(map(_has, row.cells)))
    top = list(islice(filled, TITLE_ROWS))
    if not top:
        return
    at = max(range(len(top)), key=lambda at: fit(top[at].cells, layout))
    header = top[at].cells
    if isinstance(header, BadRecord):
        raise SourceError(f"{name}, line {top[at].line}: {header.reason}.")
    names = _names(header)
    body = (row for row in chain(top[at + 1 :], filled) if row.cells != header)
    yield from records(
        ((row, _record(names, row.cells, separator)) for row in body), names, name, layout
    )


def records(
    rows: Iterator[tuple[Row, dict[str, Any] | BadRecord]],
    names: Sequence[str],
    name: str,
    layout: Layout,
) -> Iterator[Entry]:
    try:
        found = columns.find(tuple(names), layout.chosen)
    except columns.NoColumn as problem:
        raise SourceError(f"{name} cannot be read: {problem}.") from None
    if "created_at" in found and layout.clock.day_first is None:
        ordered = _with_date_order(rows, found["created_at"], name, layout)
    else:
        ordered = ((row, record, layout) for row, record in rows)
    lowered, warned = [each.lower() for each in names], False
    for row, record, own_layout in ordered:
        if isinstance(record, BadRecord):
            yield from entries([record], _raw(row), row.line)
            continue
        fields = _mended(record, found)
        if (
            "id" in found
            and fields[found["id"]] is None
            and _has(record[found["id"]])
            and not warned
        ):
            warned = True
            log.warning(
                "%s, line %d: a spreadsheet has rounded the id %s. Such rows get new ids.",
                name,
                row.line,
                record[found["id"]],
            )
        events = events_of(dict(zip(lowered, fields.values(), strict=True)), own_layout)
        is_bad = any(isinstance(event, BadRecord) for event in events)
        yield from entries(events, _raw(row) if is_bad else "", row.line, record)


def _has(cell: Any) -> bool:
    return bool(cell.strip()) if isinstance(cell, str) else cell is not None


def _raw(row: Row) -> str:
    return row.raw or json.dumps(row.cells, ensure_ascii=False, default=str)


def _names(header: Sequence[Any]) -> list[str]:
    """Distinct ones, so that no column is lost."""
    names: dict[str, str] = {}
    last = max(at for at, cell in enumerate(header, 1) if _has(cell))
    for number, cell in enumerate(header[:last], 1):
        name = str(cell).strip() if _has(cell) else f"column {number}"
        while name.lower() in names:
            name += f" {number}"
        names[name.lower()] = name
    return list(names.values())


def _record(
    names: list[str], cells: Sequence[Any] | BadRecord, separator: str
) -> dict[str, Any] | BadRecord:
    if isinstance(cells, BadRecord):
        return cells
    if separator and any(map(_has, cells[len(names) :])):
        if len(names) == 1:
            return {names[0]: separator.join(cells)}
        return BadRecord(
            f"the row has more cells than the header's {len(names)}; "
            f"put quotes around text that holds {separator!r}"
        )
    return dict(zip_longest(names, cells[: len(names)]))


def _mended(record: dict[str, Any], found: dict[str, Any]) -> dict[str, Any]:
    fields = dict(record)
    for field, column in found.items():
        value = record[column]
        if field == "text":
            text = "" if value is None else str(value).strip()
            fields[column] = text[1:] if _GUARDED_TEXT.match(text) else text
            continue
        value = value.strip() if isinstance(value, str) else value
        if field == "id" and value is not None:
            wrapped = _WRAPPED_ID.fullmatch(text := str(value))
            rounded = _ROUNDED_ID.fullmatch(text) or (isinstance(value, float) and not wrapped)
            value = None if rounded else wrapped[wrapped.lastindex or 0] if wrapped else text
        elif field == "created_at" and _DAY_NUMBER.fullmatch(str(value)):
            seconds = round(float(str(value).replace(",", ".")) * 86_400)
            value = datetime(1899, 12, 30) + timedelta(seconds=seconds)
        elif field == "created_at" and "time" in found and isinstance(value, datetime):
            value = value if value.hour or value.minute else value.date()
        elif field in ("images", "targets") and isinstance(value, str):
            parts = _LIST_PART.findall(value) or re.split(r"[;|,]", value.strip("[]"))
            value = [part for each in parts if (part := each.strip(" '\""))]
        fields[column] = value
    return fields


def _with_date_order(
    rows: Iterator[tuple[Row, Any]], column: str, name: str, layout: Layout
) -> Iterator[tuple[Row, Any, Layout]]:
    """From a date such as 01/02/2027, rows wait on disk until one such as 13/02/2027 settles it."""
    doubt, waiting = "", 0
    with tempfile.SpooledTemporaryFile(2**20) as held:
        for row, record in rows:
            date = isinstance(record, dict) and YEAR_LAST.match(str(record[column]))
            first, second = (int(date[1]), int(date[3])) if date else (0, 0)
            if layout.clock.day_first is None and first != second and min(first, second) <= 12:
                if max(first, second) > 12:
                    layout = replace(layout, clock=replace(layout.clock, day_first=first > 12))
                else:
                    doubt = doubt or f"line {row.line}: {record[column]}"
            if doubt and layout.clock.day_first is None:
                pickle.dump((row, record), held)
                waiting += 1
                continue
            if waiting:
                held.seek(0)
                for _ in range(waiting):
                    early, its_record = pickle.load(held)
                    yield early, its_record, layout
                waiting = 0
            yield row, record, layout
    if waiting:
        raise SourceError(
            f"{name}, {doubt} could have the day or the month first, and no other date tells. "
            "Pass --date-order dmy or --date-order mdy."
        )

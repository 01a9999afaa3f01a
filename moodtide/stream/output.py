"""Posts and results as lines of JSON or CSV."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum
from typing import Any

from moodtide.schemas.analysis import Analysis
from moodtide.schemas.corrections import Labelled
from moodtide.schemas.events import Entry, Event
from moodtide.schemas.labels import EMOTIONS, POLARITIES
from moodtide.schemas.post import BadRecord, Post, storable

RESULT_COLUMNS = (
    *("status", "lang", "sentiment", *POLARITIES, "sarcastic", "sarcasm_score", "aspects", "emoji"),
    *(*EMOTIONS, "model_version", "notes"),
)
POST_COLUMNS = "id", "platform", "created_at", "author", "text"
_LATER_COLUMNS = "repost", "url", "corrected"
_REJECTED_COLUMNS = "source", "line", "id", "reason", "record"
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
# A spreadsheet would round these, drop their zeros, or read them as dates.
_ALTERED = re.compile(r"(?![1-9]\d{0,10}$)\d[\d.,:/eE+-]*")
_PLAIN = re.compile(r"-?(?:0|[1-9]\d{0,10})(?:[.,]\d+)?|\d{1,4}[./:-]\d\d?(?:[./:-]\d{1,4})?")


class Format(StrEnum):
    JSONL = "jsonl"
    CSV = "csv"


def posts(pairs: Iterable[tuple[Post, Analysis]], form: Format) -> Iterator[str]:
    if form is Format.JSONL:
        return _json(post.model_dump(mode="json") | result.model_dump() for post, result in pairs)
    rows = (post.model_dump(mode="json") | flat(result) for post, result in pairs)
    return _csv(rows, (*POST_COLUMNS, *RESULT_COLUMNS, *_LATER_COLUMNS))


def rejections(records: Iterable[BadRecord], form: Format) -> Iterator[str]:
    rows = (
        {"source": bad.source, "line": bad.line, "id": bad.id, "reason": bad.reason}
        | {"record": bad.raw.decode(errors="backslashreplace")}
        for bad in records
    )
    return _json(rows) if form is Format.JSONL else _csv(rows, _REJECTED_COLUMNS)


def labels(rows: Iterable[Labelled]) -> Iterator[str]:
    return _json(row.model_dump(exclude_none=True) for row in rows)


class OwnColumns:
    """CSV of a source's own columns, then the results. The first batch settles the header."""

    def __init__(self) -> None:
        self._names: dict[str, None] | None = None

    def lines(self, results: Sequence[tuple[Entry, Analysis]]) -> Iterator[str]:
        rows = [entry.row or _post_cells(entry.event) for entry, _ in results]
        if self._names is None:
            self._names = dict.fromkeys(name for row in rows for name in row)
            taken = {name.lower() for name in self._names}
            ours = (f"moodtide_{name}" if name in taken else name for name in RESULT_COLUMNS)
            yield csv_header([*map(storable, self._names), *ours])
        for row, (_, result) in zip(rows, results, strict=True):
            cells = flat(result)
            if others := {name: row[name] for name in row if name not in self._names}:
                cells["notes"] = "; ".join([*result.notes, f"other fields: {_as_given(others)}"])
            yield csv_line(map(cells.get, RESULT_COLUMNS), map(row.get, self._names))


def _post_cells(event: Event) -> dict[str, Any]:
    return event.model_dump(mode="json", include={*POST_COLUMNS}) if isinstance(event, Post) else {}


def flat(result: Analysis) -> dict[str, Any]:
    row = vars(result) | result.emotions
    parts: list[Any] = list(result.aspects)
    if result.sentiment and result.sarcasm:
        row.update(result.sentiment.scores.items(), sentiment=result.sentiment.label)
        row.update(sarcastic=result.sarcasm.label, sarcasm_score=result.sarcasm.score)
        parts += result.sentiment, result.sarcasm
    return row | {
        "aspects": "; ".join(f"{aspect.term} ({aspect.label})" for aspect in result.aspects),
        "emoji": " ".join(each.emoji for each in result.emoji),
        "notes": "; ".join(result.notes),
        "corrected": any(part.corrected for part in parts),
    }


def csv_header(columns: Sequence[str]) -> str:
    return "\ufeff" + csv_line(columns)  # without the mark, Excel does not read UTF-8


def csv_line(cells: Iterable[Any], own: Iterable[Any] = ()) -> str:
    """The user's `own` cells come first. Their numbers and dates are left as they were."""
    # Quoted throughout, so that a spreadsheet which splits on semicolons finds no cell inside text.
    line = io.StringIO()
    row = [*map(_as_given, own), *map(_as_text, cells)]
    csv.writer(line, quoting=csv.QUOTE_NONNUMERIC).writerow(row)
    return line.getvalue()


def _json(rows: Iterable[dict[str, Any]]) -> Iterator[str]:
    return (json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def _csv(rows: Iterable[dict[str, Any]], columns: Sequence[str]) -> Iterator[str]:
    yield csv_header(columns)
    yield from (csv_line(map(row.get, columns)) for row in rows)


def _as_given(value: Any) -> Any:
    if isinstance(value, dict | list):
        value = json.dumps(value, ensure_ascii=False, default=str)
    if value is None or isinstance(value, bool | float) or _PLAIN.fullmatch(str(value)):
        return value
    return _as_text(storable(str(value)))


def _as_text(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    return f"'{value}" if _FORMULA.match(value) or _ALTERED.fullmatch(value) else value

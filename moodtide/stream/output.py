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
from moodtide.schemas.labels import EMOTIONS, POLARITIES
from moodtide.schemas.post import BadRecord, Post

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


def csv_line(cells: Iterable[Any]) -> str:
    # Quoted throughout, so that a spreadsheet which splits on semicolons finds no cell inside text.
    line = io.StringIO()
    csv.writer(line, quoting=csv.QUOTE_NONNUMERIC).writerow(map(_as_text, cells))
    return line.getvalue()


def _json(rows: Iterable[dict[str, Any]]) -> Iterator[str]:
    return (json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def _csv(rows: Iterable[dict[str, Any]], columns: Sequence[str]) -> Iterator[str]:
    yield csv_header(columns)
    yield from (csv_line(map(row.get, columns)) for row in rows)


def _as_text(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    return f"'{value}" if _FORMULA.match(value) or _ALTERED.fullmatch(value) else value

"""`moodtide export`: the store on standard output."""

import csv
import json
import re
import sys
from collections.abc import Iterable
from enum import StrEnum
from typing import Annotated, Any

import typer

from moodtide.cli import options
from moodtide.schemas.analysis import Analysis
from moodtide.schemas.labels import EMOTIONS, POLARITIES
from moodtide.schemas.post import Post

_POST_COLUMNS = (
    *("id", "platform", "created_at", "author", "text", "status", "lang", "sentiment", *POLARITIES),
    *("sarcastic", "sarcasm_score", "aspects", "emoji", *EMOTIONS, "model_version", "notes"),
)
_REJECTED_COLUMNS = "source", "line", "id", "reason", "record"
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
# A spreadsheet would round these, drop their zeros, or read them as dates.
_ALTERED = re.compile(r"(?![1-9]\d{0,10}$)\d[\d.,:/eE+-]*")


class Format(StrEnum):
    JSONL = "jsonl"
    CSV = "csv"


def export(
    db: options.Db = options.DEFAULT_DB,
    form: Annotated[
        Format, options.setting("format", "CSV is made for spreadsheets.")
    ] = Format.JSONL,
    rejected: Annotated[
        bool, typer.Option("--rejected", help="List the rejected records instead.")
    ] = False,
) -> None:
    """Write the stored posts with their results."""
    from moodtide.store import Store

    rows: Iterable[dict[str, Any]]
    with Store(db, create=False) as store:
        if rejected:
            rows = (
                {"source": bad.source, "line": bad.line, "id": bad.id, "reason": bad.reason}
                | {"record": bad.raw.decode(errors="backslashreplace")}
                for bad in store.rejections()
            )
        else:
            rows = ((_flat if form is Format.CSV else _nested)(*pair) for pair in store.results())
        if form is Format.CSV:
            _write_csv(rows, _REJECTED_COLUMNS if rejected else _POST_COLUMNS)
        else:
            sys.stdout.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def _nested(post: Post, result: Analysis) -> dict[str, Any]:
    return post.model_dump(mode="json") | result.model_dump()


def _flat(post: Post, result: Analysis) -> dict[str, Any]:
    row = _nested(post, result) | result.emotions
    if result.sentiment and result.sarcasm:
        row.update(result.sentiment.scores.items(), sentiment=result.sentiment.label)
        row.update(sarcastic=result.sarcasm.label, sarcasm_score=result.sarcasm.score)
    return row | {
        "aspects": "; ".join(f"{aspect.term} ({aspect.label})" for aspect in result.aspects),
        "emoji": " ".join(each.emoji for each in result.emoji),
        "notes": "; ".join(result.notes),
    }


def _write_csv(rows: Iterable[dict[str, Any]], columns: tuple[str, ...]) -> None:
    sys.stdout.write("\ufeff")  # without it, Excel does not read UTF-8
    # Quoted throughout, so that a spreadsheet which splits on semicolons finds no cell inside text.
    writer = csv.writer(sys.stdout, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(columns)
    writer.writerows([_as_text(row.get(column)) for column in columns] for row in rows)


def _as_text(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    return f"'{value}" if _FORMULA.match(value) or _ALTERED.fullmatch(value) else value

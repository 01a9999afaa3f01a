"""A post and its analysis as table rows, and back."""

import hashlib
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from moodtide.schemas.analysis import Analysis
from moodtide.schemas.labels import EMOTIONS, POLARITIES
from moodtide.schemas.position import Position
from moodtide.schemas.post import BadRecord, Post, storable

Row = Mapping[Any, Any]


def post_row(post: Post, result: Analysis, position: Position | None) -> Row:
    sentiment, sarcasm = result.sentiment, result.sarcasm
    return {
        **post.model_dump(include={"platform", "id", "created_at", "author", "text", "targets"}),
        **result.model_dump(include={"model_version", "status", "lang"}),
        "declared_lang": post.lang,
        "images": [storable(str(image)) for image in post.images],
        # An image that was left out may be there next time.
        "digest": None if post.images and result.notes else post.digest(),
        "kafka_position": position and str(position),
        "analysed_at": datetime.now(UTC),
        "sentiment": sentiment and sentiment.label,
        **{name: sentiment and sentiment.scores[name] for name in POLARITIES},
        "sentiment_by": sentiment.model_dump()["by"] if sentiment else {},
        "sarcastic": sarcasm and sarcasm.label,
        "sarcasm_score": sarcasm and sarcasm.score,
        **{name: result.emotions.get(name) for name in EMOTIONS},
        "notes": result.notes,
    }


def aspect_rows(key: int, result: Analysis) -> list[Row]:
    return [
        {"post_key": key, "start_offset": aspect.start, "end_offset": aspect.end}
        | aspect.model_dump(exclude={"start", "end"})
        for aspect in result.aspects
    ]


def emoji_rows(key: int, result: Analysis) -> list[Row]:
    return [
        {"post_key": key, "rank": rank, **vars(each)} for rank, each in enumerate(result.emoji, 1)
    ]


def to_post(row: Row) -> Post:
    return Post.model_validate({**row, "lang": row["declared_lang"]})


def to_analysis(row: Row, aspects: Sequence[Row], emoji: Sequence[Row]) -> Analysis:
    result = {
        **row,
        "sentiment": row["sentiment"]
        and {
            "label": row["sentiment"],
            "scores": {name: row[name] for name in POLARITIES},
            "by": row["sentiment_by"],
        },
        "aspects": [
            {**each, "start": each["start_offset"], "end": each["end_offset"]} for each in aspects
        ],
        "sarcasm": row["sentiment"] and {"label": row["sarcastic"], "score": row["sarcasm_score"]},
        "emoji": [dict(each) for each in emoji],
        "emotions": {name: row[name] for name in EMOTIONS if row[name] is not None},
    }
    return Analysis.model_validate(result)


def rejected_row(record: BadRecord) -> Row:
    source = storable(record.source)
    digest = hashlib.sha256(f"{source}\0{record.line}\0".encode() + record.raw)
    return {
        "digest": digest.hexdigest()[:32],
        "source": source,
        "line": record.line,
        "id": record.id,
        "reason": storable(record.reason),
        "record": record.raw,
        "rejected_at": datetime.now(UTC),
    }


def to_bad_record(row: Row) -> BadRecord:
    return BadRecord(row["reason"], row["record"], row["line"], row["id"], row["source"])

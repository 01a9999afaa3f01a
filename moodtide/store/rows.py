"""A post and its analysis as table rows, and back."""

import hashlib
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from pydantic import TypeAdapter

from moodtide.schemas.analysis import Analysis
from moodtide.schemas.corrections import Correction
from moodtide.schemas.labels import EMOTIONS, POLARITIES
from moodtide.schemas.position import Position
from moodtide.schemas.post import BadRecord, Post, storable

Row = Mapping[Any, Any]
_CORRECTION: TypeAdapter[Correction] = TypeAdapter(Correction)


def post_row(post: Post, result: Analysis, position: Position | None) -> Row:
    sentiment, sarcasm = result.sentiment, result.sarcasm
    return {
        **vars(post),
        "aliases": post.aliases or None,
        "custom_emoji": post.custom_emoji or None,
        "model_version": result.model_version,
        "status": result.status,
        "lang": result.lang,
        "declared_lang": post.lang,
        "images": [storable(str(image)) for image in post.images],
        # An image that was left out may be there next time.
        "digest": None if result.notes and (post.images or post.custom_emoji) else post.digest(),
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
        {"post_key": key, "start_offset": each.start, "end_offset": each.end}
        | {"term": each.term, "kind": each.kind, "label": each.label, "score": each.score}
        for each in result.aspects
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


def to_correction(row: Row) -> Correction:
    span = {"start": row["start_offset"], "end": row["end_offset"]}
    return _CORRECTION.validate_python({**row, **span})


def in_utc(time: datetime) -> datetime:
    return time if time.tzinfo else time.replace(tzinfo=UTC)  # SQLite keeps no zone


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

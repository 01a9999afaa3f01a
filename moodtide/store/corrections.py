"""Stores corrections, and gives them back as training labels."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime

import sqlalchemy as sa

from moodtide.schemas.corrections import (
    AspectLabel,
    Correction,
    Labelled,
    LabelledSpan,
    SarcasmLabel,
)
from moodtide.schemas.errors import NotFound, Refusal
from moodtide.schemas.post import Post
from moodtide.schemas.tables import corrections, posts
from moodtide.store import dialects, reading, topics
from moodtide.store.database import transaction


def correct(engine: sa.Engine, key: int, changes: Sequence[Correction] | None) -> None:
    """None takes all of the post's corrections back."""
    with transaction(engine, writes=True) as connection:
        dialects.enter(connection, alone=True)
        if not (found := reading.load(connection, [key])):
            raise NotFound("There is no such post. It may have been deleted.")
        if not found[0].result.sentiment:
            raise Refusal("This post was not scored, so it has no label to correct.")
        if changes is None:
            connection.execute(corrections.delete().where(corrections.c.post_key == key))
        for change in changes or ():
            _put(connection, key, found[0].post.text, change)
        topics.recount(connection, [key])


def _put(connection: sa.Connection, key: int, text: str, change: Correction) -> None:
    start, end = (change.start, change.end) if isinstance(change, AspectLabel) else (0, 0)
    if isinstance(change, AspectLabel) and not (end <= len(text) and text[start : max(end, 0)]):
        raise Refusal("An aspect's start and end must lie inside the post's text.")
    new = {"label": str(change.label).lower(), "corrected_at": datetime.now(UTC)}
    insert = dialects.insert(connection, corrections).values(
        post_key=key, field=change.field, start_offset=start, end_offset=end, **new
    )
    connection.execute(
        insert.on_conflict_do_update(index_elements=corrections.primary_key, set_=new)
    )


def surviving(connection: sa.Connection, new: Mapping[int, Post]) -> dict[int, list[Correction]]:
    """For posts about to be replaced. A label for other words says nothing of the new ones."""
    changes = reading.corrections_of(connection, new)
    if changes:
        texts = sa.select(posts.c.key, posts.c.text).where(dialects.among(posts.c.key, changes))
        for key, text in connection.execute(texts).all():
            if text != new[key].text:
                connection.execute(corrections.delete().where(corrections.c.post_key == key))
                del changes[key]
    return changes


def labels(engine: sa.Engine) -> Iterator[Labelled]:
    with transaction(engine) as connection:
        query = sa.select(posts.c.key, posts.c.text).order_by(posts.c.key)
        chosen = dialects.one_of(posts.c.key, sa.select(corrections.c.post_key))
        texts = connection.execute(query.where(chosen)).all()
        keys = [key for key, _ in texts]
        results, changes = (
            reading.analyses(connection, keys),
            reading.corrections_of(connection, keys),
        )
    for key, text in texts:
        row = Labelled.model_construct(text=text, aspects=[])
        kinds = {(each.start, each.end): each.kind for each in results[key].aspects}
        for change in changes[key]:
            if isinstance(change, AspectLabel):
                kind = kinds.get((change.start, change.end), "target")
                row.aspects.append(LabelledSpan(**change.model_dump(), kind=kind))
            elif isinstance(change, SarcasmLabel):
                row.sarcasm = change.label
            else:
                row.sentiment = change.label
        yield row

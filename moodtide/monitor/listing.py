"""The posts behind a figure, newest first, a page at a time."""

import sqlalchemy as sa
from pydantic import BaseModel, Field

from moodtide.schemas.analysis import Analysis
from moodtide.schemas.labels import Polarity
from moodtide.schemas.post import Post, is_inline
from moodtide.store import figures, reading, topics, views
from moodtide.store.facts import Counted, stance
from moodtide.store.views import Selection
from moodtide.text.terms import Haystack, Span


class Toward(BaseModel):
    label: Polarity | None
    spans: list[Span] = Field(description="Where the topic's terms stand.")


class Entry(BaseModel):
    key: int
    time: int
    post: Post = Field(description="An inline image is given as `data:` alone.")
    analysis: Analysis
    corrected: bool
    toward: Toward | None = Field(description="The topic, if one was chosen.")


class Page(BaseModel):
    posts: list[Entry]
    next: str | None = Field(description="Pass it as `after` for the following page.")


def page(connection: sa.Connection, chosen: Selection, limit: int, after: str | None) -> Page:
    scope = views.scope_of(connection, chosen)
    query = views.members(connection, scope, chosen, views.MATCHES)
    if after:
        time, key = (sa.literal(int(part), sa.BigInteger) for part in after.split("-"))
        own = query.selected_columns
        query = query.where(own.time <= time, (own.time < time) | (own.post_key < key))
    rows = connection.execute(figures.newest_first(query).limit(limit + 1)).all()
    keys = [row.post_key for row in rows[:limit]]
    changed = reading.corrections_of(connection, keys)
    topic = topics.current(connection).by_key[scope.topic] if scope.topic else None

    def entry(each: Counted) -> Entry:
        post, toward = each.post, None
        if topic:
            spans = topic.spans(Haystack(post.text))
            toward = Toward(label=stance(each.result, spans), spans=sorted(spans))
        images = ["data:" if is_inline(image) else image for image in post.images]
        return Entry(
            key=each.key,
            time=int(each.time.timestamp()),
            post=post.model_copy(update={"images": images, "custom_emoji": {}}),
            analysis=each.result,
            corrected=each.key in changed,
            toward=toward,
        )

    last = rows[limit - 1] if len(rows) > limit else None
    following = f"{last.time}-{last.post_key}" if last else None
    return Page(posts=list(map(entry, reading.load(connection, keys))), next=following)

"""What a post counts for. Every figure, on the page or in Grafana, is a sum of these rows."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from moodtide.schemas.analysis import Analysis, Aspect
from moodtide.schemas.labels import EMOTIONS, LANGUAGES, POLARITIES, Polarity
from moodtide.schemas.post import Post
from moodtide.schemas.tables import MOODS
from moodtide.store.rows import Row
from moodtide.text.terms import Haystack, Span, group_name
from moodtide.text.topics import Topics

EVERYTHING = 0  # the topic of all posts
EMOTION_FROM = 0.5
_EARLIEST, _AHEAD = datetime(1990, 1, 1, tzinfo=UTC), timedelta(days=1)
_SPLITS = {
    label: {"posts": 1, **{name: int(name == label) for name in POLARITIES}}
    for label in (*POLARITIES, None)
}


@dataclass(frozen=True, slots=True)
class Counted:
    """A stored post. Its result has any corrections applied."""

    key: int
    post: Post
    result: Analysis
    arrived_at: datetime
    live: bool

    @property
    def time(self) -> datetime:
        """A post with no date, or one that cannot be true, counts at its arrival."""
        given = self.post.created_at
        believed = given and _EARLIEST <= given <= self.arrived_at + _AHEAD
        return given if given and believed else self.arrived_at


def facts_of(each: Counted, topics: Topics) -> Iterator[Row]:
    """For all posts and for each of its topics: the post, each aspect once, and its top emoji."""
    post, result = each.post, each.result
    mood = result.sentiment.label if result.sentiment else None
    shared = {
        "post_key": each.key,
        "time": int(each.time.timestamp()),
        "lang": result.lang if result.lang in LANGUAGES else "other",
        "platform": post.platform,
        "repost": post.repost or post.text.startswith("RT @"),
        "live": each.live,
    }
    feelings = {
        **{name: int(label == mood) for name, label in zip(MOODS, POLARITIES, strict=True)},
        "sarcastic": int(bool(result.sarcasm and result.sarcasm.label)),
        **{name: int(result.emotions.get(name, 0) >= EMOTION_FROM) for name in EMOTIONS},
    }
    grouped = defaultdict(list)
    for aspect in result.aspects:
        grouped[group_name(aspect.term)].append(aspect)

    def rows(topic: int, label: Polarity | None, own_names: set[str]) -> Iterator[Row]:
        where = {**shared, "topic": topic}
        yield {**where, "kind": "post", "name": "", **_SPLITS[label], **feelings}
        for name, mentions in grouped.items():
            if name not in own_names:
                yield {**where, "kind": "aspect", "name": name, **_SPLITS[_verdict(mentions)]}
        for guess in result.emoji[:1]:
            yield {**where, "kind": "emoji", "name": guess.emoji, **_SPLITS[label]}

    yield from rows(EVERYTHING, mood, set())
    if topics.by_key:
        haystack = Haystack(post.text)
        for topic in topics.of(haystack):
            yield from rows(topic.key, stance(result, topic.spans(haystack)), topic.names)


def stance(result: Analysis, spans: set[Span]) -> Polarity | None:
    """Toward a topic's terms. A post that was scored before the topic may have only its mood."""
    covered = {at for span in spans for at in range(*span)}
    touching = (a for a in result.aspects if not covered.isdisjoint(range(a.start, a.end)))
    return _verdict(touching) or (result.sentiment.label if result.sentiment else None)


def _verdict(mentions: Iterable[Aspect]) -> Polarity | None:
    """The label of the surest one. A correction is surer than the model can be."""
    surest = max(mentions, key=lambda each: (each.corrected, each.score), default=None)
    return surest.label if surest else None

"""Posts with results that a test chooses, so that it knows every figure beforehand."""

import re
from datetime import UTC, datetime

from moodtide import Analysis, Post
from moodtide.schemas.labels import POLARITIES
from moodtide.store import Store, topics

START = int(datetime(2026, 3, 1, tzinfo=UTC).timestamp())


def made_up(id_, text, label="neutral", at=START, aspects=None, model="m", language="en", **more):
    """`aspects` gives the label of each word that is one."""
    sarcastic, emoji = more.pop("sarcastic", False), more.pop("emoji", "🙂")
    post = Post(id=str(id_), text=text, created_at=at, **more)
    if label is None:
        return post, Analysis(
            id=post.id, status="unsupported_language", lang="es", model_version=model
        )
    found = [
        {"term": word[0], "kind": "entity", "start": word.start(), "end": word.end(), "score": 0.9}
        | {"label": aspects[word[0]]}
        for word in re.finditer(r"\S+", text)
        if word[0] in (aspects or {})
    ]
    scores = {name: 0.8 if name == label else 0.1 for name in POLARITIES}
    return post, Analysis(
        id=post.id,
        status="ok",
        lang=language,
        model_version=model,
        sentiment={"label": label, "scores": scores, "by": {}},
        aspects=found,
        sarcasm={"label": sarcastic, "score": 0.9 * sarcastic},
        emoji=[{"emoji": emoji, "score": 0.5}],
        emotions={"anger": 0.9 * (label == "negative"), "joy": 0.9 * (label == "positive")},
    )


SEATS = {"seat": "negative", "#Seat": "negative", "food": "positive", "Acme": "positive"}


def known(db):
    """Two hours that every test of a figure can count on its fingers."""
    with Store(db) as store:
        topics.add(store.engine, "Acme", "acme")
        topics.add(store.engine, "Zen's <b>", "zen")
        late = START + 3600
        store.write(
            [
                made_up(0, "zen food", "positive", START, SEATS, platform="x", emoji="😋"),
                made_up(1, "Acme seat", "negative", late, SEATS, platform="x", sarcastic=True),
                made_up(2, "acme #Seat", "negative", late + 60, SEATS, platform="x", repost=True),
                made_up(3, "😀 acme seat food", "neutral", late + 120, SEATS, language="zh"),
                made_up(4, "hola", None, late + 3599, author="=cmd"),
            ]
        )
    return db

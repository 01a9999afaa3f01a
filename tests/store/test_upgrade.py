"""A store from each released revision opens whole."""

import alembic.command
import sqlalchemy as sa

from moodtide.store import Store, figures, topics, views
from moodtide.store.database import transaction
from tests.store.made_up import START, made_up

REVISION_0001 = (
    """INSERT INTO posts (platform, id, text, status, model_version, created_at, author, lang,
        sentiment, sarcastic, negative, neutral, positive, sarcasm_score, anger, joy, sentiment_by,
        notes, targets, analysed_at, images)
    VALUES ('', '1', 'acme seat', 'ok', 'm', '2026-03-01 00:00:00+00:00', 'a', 'en', 'negative',
        false, 0.8, 0.1, 0.1, 0, 0.9, 0, '{}', '[]', '[]', '2026-03-02 00:00:00+00:00', '[]')""",
    "INSERT INTO aspects VALUES (1, 5, 9, 'seat', 'entity', 'negative', 0.9)",
    "INSERT INTO predicted_emoji VALUES (1, 1, '🙂', 0.5)",
    "INSERT INTO cursors VALUES ('replay', '[[0, 1, 2]]')",
)


def test_revision_0001_keeps_its_posts_and_gains_their_figures(db, monkeypatch):
    upgrade = alembic.command.upgrade
    with monkeypatch.context() as old:
        old.setattr(alembic.command, "upgrade", lambda config, _: upgrade(config, "0001"))
        old.setattr(topics, "catch_up", lambda *_: ())
        with Store(db) as store, transaction(store.engine, writes=True) as connection:
            for statement in REVISION_0001:
                connection.execute(sa.text(statement))
    pair = made_up(1, "acme seat", "negative", aspects={"seat": "negative"}, author="a")
    with Store(db) as store:
        assert list(store.results()) == list(store.results(views.Selection(text="acme"))) == [pair]
        assert store.cursor("replay") == [[0, 1, 2]]
        store.write([pair])
        with transaction(store.engine) as connection:
            top = connection.execute(figures.top(figures.Scope(START, START + 60), "aspect", 5))
            assert top.all() == [("seat", 1, 1, 0, 0)]

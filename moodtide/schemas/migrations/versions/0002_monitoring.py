"""Topics, figures, corrections, alerts, and what platforms say of a post beside its text."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_TIME = sa.DateTime(timezone=True)
_KEY = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def _columns(names: str, kind: Any, **how: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, **how) for name in names.split()]


def _parent(name: str, table: str, primary_key: bool = True) -> sa.Column[int]:
    kind = sa.BigInteger if table == "posts" else sa.Integer
    link = sa.ForeignKey(f"{table}.key", ondelete="CASCADE")
    return sa.Column(name, kind, link, primary_key=primary_key, nullable=False)


def upgrade() -> None:
    _posts()
    _figures()
    _alerts()
    by_size = (
        "CREATE INDEX counts_by_size ON counts (topic, kind, grain, size, time, lang, platform"
    )
    if op.get_bind().dialect.name == "sqlite":
        op.execute(f"{by_size}, posts, negative, neutral, positive)")  # so that it alone is read
        op.execute("CREATE VIRTUAL TABLE words USING fts5(terms, tokenize = ascii)")
        return
    op.execute(f"{by_size})")
    op.execute(
        "CREATE TABLE words (rowid bigint PRIMARY KEY REFERENCES posts ON DELETE CASCADE,"
        " terms tsvector NOT NULL)"
    )
    op.execute("CREATE INDEX words_found ON words USING gin (terms)")
    op.execute("ALTER TABLE counts SET (fillfactor = 85)")  # room to update a row in its page
    for name in "repost", "live":  # so that an older release waits, and stores no uncounted post
        op.alter_column("posts", name, server_default=None)


def _posts() -> None:
    for column in (
        *_columns("repost live", sa.Boolean, nullable=False, server_default=sa.false()),
        *_columns("url author_id", sa.Text),
        *_columns("edited_at arrived_at", _TIME),
        *_columns("aliases custom_emoji", sa.JSON),
    ):
        op.add_column("posts", column)
    op.create_table(
        "corrections",
        _parent("post_key", "posts"),
        sa.Column("field", sa.Text, primary_key=True),
        *_columns("start_offset end_offset", sa.Integer, primary_key=True),
        sa.Column("label", sa.Text, nullable=False),
        sa.Column("corrected_at", _TIME, nullable=False),
    )
    op.create_table(
        "erased",
        sa.Column("digest", _KEY, primary_key=True),
        *_columns("removed_at restored_at", sa.Double),
        sqlite_with_rowid=False,
    )


def _figures() -> None:
    def subject() -> list[sa.Column[Any]]:
        topic = sa.Column("topic", sa.Integer, primary_key=True)
        return [topic, *_columns("kind name", _KEY, primary_key=True)]

    def counted(number: Any, keyed: bool) -> list[sa.Column[Any]]:
        of_posts = (
            "mood_negative mood_neutral mood_positive sarcastic anger anticipation disgust fear "
            "joy love optimism pessimism sadness surprise trust"
        )
        return [
            *_columns("time", sa.BigInteger, primary_key=keyed, nullable=False),
            *_columns("lang platform", _KEY, primary_key=keyed, nullable=False),
            *_columns("repost live", sa.Boolean, primary_key=keyed, nullable=False),
            *_columns("posts negative neutral positive", number, nullable=False),
            *_columns(of_posts, number),
        ]

    op.create_table(
        "topics",
        sa.Column("key", sa.Integer, primary_key=True),
        *_columns("name query", sa.Text, nullable=False),
        sa.Column("unread", sa.BigInteger, nullable=False),
        sqlite_autoincrement=True,
    )
    # The store counts the posts that are already here as it would for any new topic.
    op.execute("INSERT INTO topics SELECT 0, 'All posts', '', coalesce(max(key), 0) FROM posts")
    op.create_table(
        "facts",
        _parent("post_key", "posts"),
        *subject(),
        *counted(sa.SmallInteger, keyed=False),
        sa.Index("facts_by_time", "topic", "kind", "name", "time", "post_key"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "counts",
        *subject(),
        sa.Column("grain", sa.Integer, primary_key=True),
        *counted(sa.Integer, keyed=True),
        sa.Column("size", sa.SmallInteger, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table("revision", sa.Column("number", sa.BigInteger, nullable=False))
    op.execute("INSERT INTO revision VALUES (0)")
    op.create_table(
        "activity",
        sa.Column("time", sa.BigInteger, primary_key=True),
        *_columns("model_version status", sa.Text, primary_key=True),
        *_columns("records live", sa.Integer, nullable=False),
        sa.Column("delay", sa.Double, nullable=False),
    )


def _alerts() -> None:
    op.create_table(
        "alerts",
        sa.Column("key", sa.Integer, primary_key=True),
        _parent("topic", "topics", primary_key=False),
        *_columns("aspect measure summary", sa.Text, nullable=False),
        sa.Column("since", sa.BigInteger, nullable=False),
        sa.Column("time", sa.BigInteger, nullable=False, index=True),
        sa.Column("aspects", sa.JSON, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "alert_posts",
        _parent("post_key", "posts"),
        _parent("alert", "alerts"),
        sa.Index("alert_posts_by_alert", "alert"),
    )
    op.create_table(
        "notices",
        _parent("alert", "alerts"),
        sa.Column("destination", sa.Text, primary_key=True),
        sa.Column("tried_at", sa.BigInteger, nullable=False),
        sa.Column("sent", sa.Boolean, nullable=False),
    )

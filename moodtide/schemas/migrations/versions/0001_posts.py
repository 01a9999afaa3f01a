"""Posts, their results, rejected records, and the progress of jobs."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    serial, time = sa.BigInteger().with_variant(sa.Integer, "sqlite"), sa.DateTime(timezone=True)
    scores = (
        "negative neutral positive sarcasm_score anger anticipation disgust fear joy love "
        "optimism pessimism sadness surprise trust"
    )

    def columns(names: str, kind: sa.types.TypeEngine[Any], **how: Any) -> list[sa.Column[Any]]:
        return [sa.Column(name, kind, **how) for name in names.split()]

    def post_key() -> sa.Column[int]:
        post = sa.ForeignKey("posts.key", ondelete="CASCADE")
        return sa.Column("post_key", sa.BigInteger, post, primary_key=True)

    op.create_table(
        "posts",
        sa.Column("key", serial, primary_key=True),
        *columns("platform id text status model_version", sa.Text(), nullable=False),
        sa.Column("created_at", time, index=True),
        *columns("author lang sentiment", sa.Text()),
        sa.Column("sarcastic", sa.Boolean),
        *columns(scores, sa.Double()),
        *columns("sentiment_by notes targets", sa.JSON(), nullable=False),
        *columns("declared_lang digest kafka_position", sa.Text()),
        sa.Column("analysed_at", time, nullable=False),
        sa.Column("images", sa.JSON, nullable=False),  # last, as inline images are long
        sa.UniqueConstraint("platform", "id", name="posts_identity"),
    )
    op.create_table(
        "aspects",
        post_key(),
        *columns("start_offset end_offset", sa.Integer(), primary_key=True),
        *columns("term kind label", sa.Text(), nullable=False),
        sa.Column("score", sa.Double, nullable=False),
    )
    op.create_table(
        "predicted_emoji",
        post_key(),
        sa.Column("rank", sa.Integer, primary_key=True),
        sa.Column("emoji", sa.Text, nullable=False),
        sa.Column("score", sa.Double, nullable=False),
    )
    op.create_table(
        "rejected",
        sa.Column("key", serial, primary_key=True),
        *columns("digest source reason", sa.Text(), nullable=False),
        sa.Column("line", sa.BigInteger),
        sa.Column("id", sa.Text),
        sa.Column("rejected_at", time, nullable=False),
        sa.Column("record", sa.LargeBinary, nullable=False),
        sa.UniqueConstraint("digest", name="rejected_identity"),
    )
    op.create_table(
        "cursors",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("value", sa.JSON, nullable=False),
    )

"""The store's tables. A change here needs a migration in `migrations/versions`."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Double,
    ForeignKey,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
)

from moodtide.schemas.labels import EMOTIONS, POLARITIES

metadata = MetaData()
_Serial = BigInteger().with_variant(Integer, "sqlite")  # SQLite numbers only INTEGER keys


def _post_key() -> Column[int]:
    return Column(
        "post_key", BigInteger, ForeignKey("posts.key", ondelete="CASCADE"), primary_key=True
    )


posts = Table(
    "posts",
    metadata,
    Column("key", _Serial, primary_key=True),
    Column("platform", Text, nullable=False),
    Column("id", Text, nullable=False),
    Column("created_at", DateTime(timezone=True), index=True),
    Column("author", Text),
    Column("declared_lang", Text),
    Column("text", Text, nullable=False),
    Column("images", JSON, nullable=False),
    Column("targets", JSON, nullable=False),
    Column("digest", Text),  # of the post as analysed; null where a second try might do better
    Column("kafka_position", Text),  # topic/partition/offset/time
    Column("analysed_at", DateTime(timezone=True), nullable=False),
    Column("model_version", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("lang", Text),
    Column("sentiment", Text),
    *(Column(name, Double) for name in POLARITIES),
    Column("sentiment_by", JSON, nullable=False),
    Column("sarcastic", Boolean),
    Column("sarcasm_score", Double),
    *(Column(name, Double) for name in EMOTIONS),
    Column("notes", JSON, nullable=False),
    UniqueConstraint("platform", "id", name="posts_identity"),
)

aspects = Table(
    "aspects",
    metadata,
    _post_key(),
    Column("start_offset", Integer, primary_key=True),
    Column("end_offset", Integer, primary_key=True),
    Column("term", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("label", Text, nullable=False),
    Column("score", Double, nullable=False),
)

predicted_emoji = Table(
    "predicted_emoji",
    metadata,
    _post_key(),
    Column("rank", Integer, primary_key=True),
    Column("emoji", Text, nullable=False),
    Column("score", Double, nullable=False),
)

rejected = Table(
    "rejected",
    metadata,
    Column("key", _Serial, primary_key=True),
    Column("digest", Text, nullable=False),  # of source, line and record
    Column("source", Text, nullable=False),
    Column("line", BigInteger),
    Column("id", Text),
    Column("reason", Text, nullable=False),
    Column("record", LargeBinary, nullable=False),
    Column("rejected_at", DateTime(timezone=True), nullable=False),
    UniqueConstraint("digest", name="rejected_identity"),
)

cursors = Table(
    "cursors",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", JSON, nullable=False),
)

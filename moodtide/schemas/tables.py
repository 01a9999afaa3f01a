"""The store's tables. A change here needs a migration in `migrations/versions`."""

from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    DateTime,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    SmallInteger,
    Table,
    Text,
    UniqueConstraint,
)

from moodtide.schemas.labels import EMOTIONS, POLARITIES

metadata = MetaData()
_Serial = BigInteger().with_variant(Integer, "sqlite")  # SQLite numbers only INTEGER keys
_Key = Text().with_variant(Text(collation="C"), "postgresql")  # quick to compare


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
    Column("repost", Boolean, nullable=False),
    Column("url", Text),
    Column("author_id", Text),
    Column("edited_at", DateTime(timezone=True)),
    Column("aliases", JSON(none_as_null=True)),
    Column("custom_emoji", JSON(none_as_null=True)),
    Column("arrived_at", DateTime(timezone=True)),  # where null, `analysed_at`
    Column("live", Boolean, nullable=False),  # it arrived when new, and not in a replay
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

corrections = Table(
    "corrections",
    metadata,
    _post_key(),
    Column("field", Text, primary_key=True),  # sentiment, sarcasm or aspect
    Column("start_offset", Integer, primary_key=True),  # 0 but for an aspect
    Column("end_offset", Integer, primary_key=True),
    Column("label", Text, nullable=False),
    Column("corrected_at", DateTime(timezone=True), nullable=False),
)

erased = Table(
    "erased",
    metadata,
    Column("digest", _Key, primary_key=True),  # of a post's or an account's platform and id
    Column("removed_at", Double),  # for an account, in Unix seconds
    Column("restored_at", Double),
    sqlite_with_rowid=False,
)

topics = Table(
    "topics",
    metadata,
    Column("key", Integer, primary_key=True),  # 0 stands for all posts
    Column("name", Text, nullable=False),
    Column("query", Text, nullable=False),
    Column("unread", BigInteger, nullable=False),  # posts up to this key are yet to be matched
    sqlite_autoincrement=True,
)

# What is counted. A fact is a count of one, so both tables are read alike.
MINUTE, HOUR, DAY = GRAINS = 60, 3600, 86_400
SUBJECT = "topic", "kind", "name"
FILTERS = "lang", "platform", "repost", "live"
SPLIT = "posts", *POLARITIES
MOODS = tuple(f"mood_{name}" for name in POLARITIES)
MEASURES = *SPLIT, *MOODS, "sarcastic", *EMOTIONS


def _counted(number: type[Integer], keyed: bool) -> list[Column[Any]]:
    how: dict[str, Any] = {"primary_key": keyed, "nullable": False}
    return [
        Column("time", BigInteger, **how),  # Unix seconds
        Column("lang", _Key, **how),  # en, zh or other
        Column("platform", _Key, **how),
        Column("repost", Boolean, **how),
        Column("live", Boolean, **how),
        *(Column(name, number, nullable=name not in SPLIT) for name in MEASURES),
    ]


def _subject() -> list[Column[Any]]:
    return [
        Column("topic", Integer, primary_key=True),
        Column("kind", _Key, primary_key=True),  # post, aspect or emoji
        Column("name", _Key, primary_key=True),  # empty for a post
    ]


facts = Table(
    "facts",
    metadata,
    _post_key(),
    *_subject(),
    *_counted(SmallInteger, keyed=False),
    Index("facts_by_time", *SUBJECT, "time", "post_key"),
    sqlite_with_rowid=False,
)

counts = Table(
    "counts",
    metadata,
    *_subject(),
    Column("grain", Integer, primary_key=True),  # the seconds from `time` that it covers
    *_counted(Integer, keyed=True),
    # How large `posts` is, from 0 to 3. It seldom changes, so most updates leave the index alone.
    Column("size", SmallInteger, nullable=False),
    sqlite_with_rowid=False,
)

revision = Table("revision", metadata, Column("number", BigInteger, nullable=False))  # one row

activity = Table(
    "activity",
    metadata,
    Column("time", BigInteger, primary_key=True),  # the minute of writing
    Column("model_version", Text, primary_key=True),
    Column("status", Text, primary_key=True),
    Column("records", Integer, nullable=False),
    Column("live", Integer, nullable=False),
    Column("delay", Double, nullable=False),  # from posting to storing, summed over the live ones
)

alerts = Table(
    "alerts",
    metadata,
    Column("key", Integer, primary_key=True),
    Column("topic", Integer, ForeignKey("topics.key", ondelete="CASCADE"), nullable=False),
    Column("aspect", Text, nullable=False),  # empty for the whole topic
    Column("measure", Text, nullable=False),  # volume or negative
    Column("since", BigInteger, nullable=False),
    Column("time", BigInteger, nullable=False, index=True),
    Column("summary", Text, nullable=False),
    Column("aspects", JSON, nullable=False),
    sqlite_autoincrement=True,
)


def _alert_key() -> Column[int]:
    return Column("alert", Integer, ForeignKey("alerts.key", ondelete="CASCADE"), primary_key=True)


alert_posts = Table(
    "alert_posts", metadata, _post_key(), _alert_key(), Index("alert_posts_by_alert", "alert")
)

notices = Table(
    "notices",
    metadata,
    _alert_key(),
    Column("destination", Text, primary_key=True),  # a digest, since the address is a secret
    Column("tried_at", BigInteger, nullable=False),
    Column("sent", Boolean, nullable=False),
)
# Each database has its own form of the index `counts_by_size`, and of the full-text table `words`.

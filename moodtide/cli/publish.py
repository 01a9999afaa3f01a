"""`moodtide publish` and `dead-letters`."""

import json
import sys
from collections import Counter
from contextlib import nullcontext
from typing import Annotated

import typer

from moodtide.cli import options
from moodtide.cli.kafka_options import Kafka, with_kafka
from moodtide.cli.source import Given, OnlyTopics, Reading, Source


@with_kafka
def publish(
    settings: Kafka,
    reading: Reading,
    given: Given,
    partitions: options.Partitions = options.DEFAULT_PARTITIONS,
    no_images: options.NoImages = False,
    only_topics: OnlyTopics = False,
    db: Annotated[
        str, options.setting("db", "The store that has the topics, and keeps a feed's place.")
    ] = options.DEFAULT_DB,
) -> None:
    """Send posts to Kafka, and create the topics if they are missing."""
    from moodtide.store import Store
    from moodtide.stream.kafka import topics
    from moodtide.stream.kafka.publish import Publisher
    from moodtide.stream.kafka.sender import Sender

    source, cluster = Source(given, reading), settings.cluster()
    with topics.manage(cluster) as manager:
        posts = manager.posts(settings.topic, partitions)
        dead = manager.dead_letters(settings.dead_letters)
    counts: Counter[str] = Counter()
    opened = Store(db) if source.feed or only_topics else nullcontext()
    with opened as store, Sender(cluster) as sender, source.until_stopped():
        for batch in source.batches(store, only_topics):
            publisher = Publisher(
                sender, posts, dead, source.name, source.image_root, not no_images
            )
            publisher.publish([entry.event for entry in batch], counts)
    summary = f"Sent {counts['sent']:,} to {posts.name}."
    if counts["skipped"]:
        summary += f" {counts['skipped']:,} were skipped."
    if counts["shrunk"]:
        summary += f" {counts['shrunk']:,} had images too large for a message, which were shrunk."
    if counts["rejected"]:
        summary += f" {counts['rejected']:,} were rejected; `moodtide dead-letters` says why."
    print(summary, file=sys.stderr)


@with_kafka
def dead_letters(
    settings: Kafka,
    resend: Annotated[
        bool, typer.Option("--resend", help="Send them back to the topic of posts.")
    ] = False,
) -> None:
    """List the records that were set aside, each with its position and reason."""
    from moodtide.stream.kafka import dead_letters, topics
    from moodtide.stream.kafka.sender import Sender

    cluster = settings.cluster()
    with topics.manage(cluster) as manager:
        posts, dead = manager.existing(settings.topic), manager.existing(settings.dead_letters)
    with cluster.errors(), cluster.consumer(group=f"{dead.name}.resend") as consumer:
        if resend:
            with Sender(cluster) as sender:
                count = dead_letters.resend(consumer, dead.name, posts, sender)
            print(f"Sent {count:,} to {posts.name} again.", file=sys.stderr)
            return
        for records in dead_letters.waiting(consumer, dead.name):
            for record in records:
                print(json.dumps(dead_letters.describe(record), ensure_ascii=False))

"""`moodtide worker` and `replay`."""

import logging
import time
from datetime import datetime
from typing import Annotated

import typer
from pydantic import TypeAdapter, ValidationError

from moodtide.cli import options
from moodtide.cli.kafka_options import Kafka, with_kafka
from moodtide.cli.monitor import Alerting
from moodtide.cli.source import summarise_stored
from moodtide.schemas.times import Time

log = logging.getLogger(__name__)
_MOST_LANES = 4

OutputTopic = Annotated[str | None, options.setting("output-topic", "Send each result here too.")]
Lanes = Annotated[
    int | None,
    options.setting(
        "lanes",
        "Processes that handle a batch side by side.",
        min=1,
        show_default=f"1; with Triton, the cores, up to {_MOST_LANES}",
    ),
]


def _time(text: str) -> datetime:
    try:
        return TypeAdapter(Time).validate_python(text)
    except ValidationError as error:
        raise typer.BadParameter(error.errors()[0]["msg"].removeprefix("Value error, ")) from None


def _lanes(asked: int | None, triton: str | None) -> int:
    from moodtide.inference.analyzer import cores

    return asked or (min(cores(), _MOST_LANES) if triton else 1)


@with_kafka
def worker(
    settings: Kafka,
    engine: options.Engine,
    alerting: Alerting,
    db: options.Db = options.DEFAULT_DB,
    group: Annotated[
        str, options.setting("group", "Workers of one group share the partitions.")
    ] = "moodtide",
    output_topic: OutputTopic = None,
    partitions: options.Partitions = options.DEFAULT_PARTITIONS,
    metrics_host: Annotated[
        str, options.setting("metrics-host", "Where /metrics and /health listen.")
    ] = "127.0.0.1",
    metrics_port: Annotated[
        int | None,
        options.setting(
            "metrics-port", "Their port.", min=0, max=65535, show_default="first free from 9108"
        ),
    ] = None,
    lanes: Lanes = None,
) -> None:
    """Analyse and store the posts in Kafka as they come, until SIGTERM or Ctrl-C."""
    import asyncio

    from moodtide.stream.kafka import monitor, topics
    from moodtide.stream.kafka.delivery import Delivery
    from moodtide.stream.kafka.handler import Handler
    from moodtide.stream.kafka.worker import Worker

    started, cluster = time.monotonic(), settings.cluster()
    _check_output(settings, output_topic)
    with topics.manage(cluster) as manager:
        manager.posts(settings.topic, partitions)
        dead = manager.dead_letters(settings.dead_letters)
        results = manager.results(output_topic, partitions) if output_topic else None
    handler = Handler(cluster, db, engine.analyzer, dead, results)
    with alerting.watch(db), Delivery(handler, _lanes(lanes, engine.triton)) as delivery:
        running = Worker(cluster, settings.topic, group, delivery)
        server = monitor.serve(metrics_host, metrics_port, running.problem)
        log.info("/metrics and /health are at http://%s:%d", metrics_host, server.server_port)
        # Not asyncio.run, which would wait without a deadline for a batch that is stuck.
        asyncio.new_event_loop().run_until_complete(running.run())
    summarise_stored(running.tally, started)


@with_kafka
def replay(
    settings: Kafka,
    engine: options.Engine,
    db: options.Db = options.DEFAULT_DB,
    since: Annotated[
        datetime | None,
        options.setting(
            "since", "From this time; UTC unless it names a zone.", parser=_time, metavar="TIME"
        ),
    ] = None,
    until: Annotated[
        datetime | None,
        options.setting("until", "Up to, not including, this time.", parser=_time, metavar="TIME"),
    ] = None,
    start_offset: Annotated[
        int | None, options.setting("start-offset", "From this offset of each partition.", min=0)
    ] = None,
    end_offset: Annotated[
        int | None, options.setting("end-offset", "Up to, not including, this offset.", min=0)
    ] = None,
    partition: Annotated[
        list[int] | None, options.setting("partition", "Only this partition; may be repeated.")
    ] = None,
    rate: Annotated[
        float | None, options.setting("rate", "At most this many posts a second.", min=0.1)
    ] = None,
    output_topic: OutputTopic = None,
    partitions: options.Partitions = options.DEFAULT_PARTITIONS,
    lanes: Lanes = None,
) -> None:
    """Backfill from Kafka: score what is missing or was scored by another model, then end."""
    from moodtide.store import Store
    from moodtide.stream.kafka import topics
    from moodtide.stream.kafka.delivery import Delivery
    from moodtide.stream.kafka.handler import Handler
    from moodtide.stream.kafka.replay import Span, replay

    backwards = end_offset is not None and end_offset < (start_offset or 0)
    if backwards or (since and until and until < since):
        raise typer.BadParameter("The range ends before it starts.")
    started, cluster = time.monotonic(), settings.cluster()
    _check_output(settings, output_topic)
    span = Span(since, until, start_offset, end_offset, tuple(partition or ()))
    with topics.manage(cluster) as manager:
        topic = manager.existing(settings.topic)
        results = manager.results(output_topic, partitions) if output_topic else None
    handler = Handler(cluster, db, engine.analyzer, None, results, backfill=True)
    with (
        Store(db) as store,
        Delivery(handler, _lanes(lanes, engine.triton)) as delivery,
        cluster.errors(),
        cluster.consumer() as consumer,
    ):
        summarise_stored(replay(consumer, topic, span, rate, delivery, store), started)


def _check_output(settings: Kafka, output_topic: str | None) -> None:
    if output_topic in (settings.topic, settings.dead_letters):
        raise typer.BadParameter("--output-topic must be a topic of its own.")

"""`moodtide run` and `demo`: results into the store."""

import sys
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from moodtide.cli import options
from moodtide.cli.logs import start_logging
from moodtide.cli.monitor import Alerting, Web, wait_for_the_end
from moodtide.cli.source import Given, OnlyTopics, Reading, Source, summarise_stored

SAMPLE = Path(__file__).parents[1] / "sample/posts.jsonl"
SAMPLE_TOPICS = {
    "Acme Air": '(acme OR "acme air" OR 艾可米) NOT hiring',
    "Zentrio": "zentrio OR z5",
    "Brindlebean": "brindlebean OR 斑豆",
    "Juniper Ladle": '"juniper ladle" OR 松勺小馆',
}


def run(
    engine: options.Engine,
    web: Web,
    alerting: Alerting,
    reading: Reading,
    given: Given,
    db: options.Db = options.DEFAULT_DB,
    serve: Annotated[
        bool, options.setting("serve", "Show the page meanwhile, and after the source ends.")
    ] = False,
    only_topics: OnlyTopics = False,
) -> None:
    """Analyse posts and store them. Started again, it does only what is left."""
    from moodtide.store import Store
    from moodtide.stream.pipeline import Tally, process

    start_logging()
    started, tally = time.monotonic(), Tally()
    source = Source(given, reading)
    analyzer, watch = engine.analyzer(), alerting.watch(db)
    with Store(db) as store, watch, ExitStack() as page:
        if serve:
            page.enter_context(web.serving(store, watch, engine))
        with source.until_stopped():
            for batch in source.batches(store, only_topics):
                analyzer.image_root = source.image_root
                process([entry.event for entry in batch], analyzer, store, tally)
        watch.check()
        summarise_stored(tally, started)
        if serve and not source.feed:
            wait_for_the_end()


def demo(
    web: Web,
    # Not MOODTIDE_DB, so that the sample never lands among real posts by accident.
    db: Annotated[
        str, options.setting("demo-db", "Where the sample is stored.")
    ] = "moodtide-demo.db",
    models: options.Models = None,
    serve: Annotated[bool, typer.Option(help="Show the page until Ctrl-C.")] = True,
) -> None:
    """Analyse the built-in, model-written sample into a local database, and show it on the page."""
    from moodtide.store import Store, topics

    with Store(db) as store:
        if not next(store.results(), None):
            for name, query in SAMPLE_TOPICS.items():
                topics.add(store.engine, name, query)
    print("The sample's posts are model-written, and its brands are fictional.", file=sys.stderr)
    run(options.Engine(models), web, Alerting(), Reading(), str(SAMPLE), db, serve)

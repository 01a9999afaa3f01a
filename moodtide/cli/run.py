"""`moodtide run` and `demo`: results into the store."""

import time
from pathlib import Path
from typing import Annotated

from moodtide.cli import options
from moodtide.cli.source import Source, summarise_stored

SAMPLE = Path(__file__).parents[1] / "sample/posts.jsonl"


def run(
    file: options.File,
    db: options.Db = options.DEFAULT_DB,
    models: options.Models = None,
    no_images: options.NoImages = False,
    image_root: options.ImageRoot = None,
    input_format: options.Form = None,
    encoding: options.Encoding = None,
    threads: options.Threads = None,
    triton: options.Triton = None,
) -> None:
    """Analyse posts and store them. Started again, it does only what is left."""
    from moodtide.inference.analyzer import Analyzer
    from moodtide.store import Store
    from moodtide.stream.pipeline import Tally, process

    started = time.monotonic()
    source = Source(file, input_format, encoding)
    analyzer = Analyzer(
        models,
        images=not no_images,
        image_root=image_root or source.folder,
        threads=threads,
        triton=triton,
    )
    tally = Tally()
    with Store(db) as store:
        for batch in source.batches():
            process(batch, analyzer, store, tally)
    summarise_stored(tally, started)


def demo(
    # Not MOODTIDE_DB, so that the sample never lands among real posts by accident.
    db: Annotated[
        str, options.setting("demo-db", "Where the sample is stored.")
    ] = "moodtide-demo.db",
    models: options.Models = None,
) -> None:
    """Analyse the built-in, model-written sample into a local database, and show the results."""
    from moodtide.cli.display import overview
    from moodtide.store import Store

    run(str(SAMPLE), db, models)
    with Store(db) as store:
        overview(list(store.results()))
    print("\nThe posts are model-written and the brands fictional. Next:")
    print("  moodtide export --db moodtide-demo.db --format csv > demo.csv")
    print('  moodtide analyze --text "Love the camera but the battery is a joke"')

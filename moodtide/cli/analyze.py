"""`moodtide analyze`: results on standard output."""

import sys
import time
from collections import Counter
from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from moodtide.cli import options
from moodtide.cli.source import Source, summarise
from moodtide.schemas.post import Record, to_record
from moodtide.stream.files import with_stable_ids


class Output(StrEnum):
    JSONL = "jsonl"
    TABLE = "table"


def analyze(
    engine: options.Engine,
    file: Annotated[
        str | None, typer.Argument(help="JSON Lines or plain text; - for standard input.")
    ] = None,
    text: Annotated[
        list[str] | None, typer.Option(help="Analyse this text instead; may be repeated.")
    ] = None,
    output: Annotated[
        Output | None,
        options.setting("output", "How results are written.", show_default="a table on a terminal"),
    ] = None,
    image_root: options.ImageRoot = None,
    input_format: options.Form = None,
    encoding: options.Encoding = None,
) -> None:
    """Write one analysis for each post, in input order."""
    from moodtide.cli.display import PostTable

    started = time.monotonic()
    batches: Iterable[list[Record]]
    folder: Path | None = None
    if file and not text:
        source = Source(file, input_format, encoding)
        batches, folder = source.batches(progress=not sys.stdout.isatty()), source.folder
    elif text and not file:
        batches = [list(with_stable_ids(to_record({"text": each}) for each in text))]
    else:
        raise typer.BadParameter("Give a FILE, - for standard input, or --text.")

    analyzer = engine.analyzer(image_root or folder)
    table = PostTable() if output is Output.TABLE or (not output and sys.stdout.isatty()) else None
    statuses: Counter[str] = Counter()
    for batch in batches:
        results = analyzer.analyze(batch)
        if table:
            table.show(zip(batch, results, strict=True))
        else:
            sys.stdout.writelines(f"{result.model_dump_json()}\n" for result in results)
        sys.stdout.flush()
        statuses.update(result.status for result in results)
    summarise(statuses, started)

"""`moodtide analyze`: results on standard output."""

import sys
import time
from collections import Counter
from collections.abc import Callable
from contextlib import nullcontext
from enum import StrEnum
from typing import Annotated

import typer

from moodtide.cli import options
from moodtide.cli.logs import start_logging
from moodtide.cli.source import Reading, Source, summarise
from moodtide.schemas.analysis import Analysis
from moodtide.schemas.events import Entry, outcome, to_event
from moodtide.schemas.post import Record
from moodtide.stream.output import OwnColumns
from moodtide.stream.readers.files import with_stable_ids


class Output(StrEnum):
    JSONL = "jsonl"
    CSV = "csv"
    TABLE = "table"


def analyze(
    engine: options.Engine,
    reading: Reading,
    given: Annotated[
        str | None, typer.Argument(metavar="SOURCE", help="As for `run`, or give --text.")
    ] = None,
    text: Annotated[
        list[str] | None, typer.Option(help="Analyse this text instead; may be repeated.")
    ] = None,
    output: Annotated[
        Output | None,
        options.setting("output", "How results are written.", show_default="a table on a terminal"),
    ] = None,
) -> None:
    """Write one analysis for each post, in input order."""
    if bool(given) == bool(text):
        raise typer.BadParameter("Give a SOURCE, - for standard input, or --text.")
    start_logging()
    started, statuses = time.monotonic(), Counter[str]()
    source = Source(given, reading) if given else None
    typed = with_stable_ids(Entry(to_event({"text": each})) for each in text or ())
    batches = source.batches(progress=not sys.stdout.isatty()) if source else [list(typed)]
    analyzer = engine.analyzer()
    write = _writer(output or (Output.TABLE if sys.stdout.isatty() else Output.JSONL))
    with source.until_stopped() if source else nullcontext():
        for batch in batches:
            analyzer.image_root = source.image_root if source else None
            records = [(each, each.event) for each in batch if isinstance(each.event, Record)]
            results = analyzer.analyze(record for _, record in records)
            if results:
                write(
                    [(entry, result) for (entry, _), result in zip(records, results, strict=True)]
                )
            sys.stdout.flush()
            statuses.update(result.status for result in results)
            statuses.update(
                outcome(each.event) for each in batch if not isinstance(each.event, Record)
            )
    summarise(statuses, started)


def _writer(output: Output) -> Callable[[list[tuple[Entry, Analysis]]], None]:
    if output is Output.TABLE:
        from moodtide.cli.display import PostTable

        return PostTable().show
    if output is Output.CSV:
        table = OwnColumns()
        return lambda results: sys.stdout.writelines(table.lines(results))
    return lambda results: sys.stdout.writelines(
        f"{each.model_dump_json()}\n" for _, each in results
    )

"""`moodtide export`: the store on standard output."""

import sys
from typing import Annotated

import typer

from moodtide.cli import options
from moodtide.stream import output
from moodtide.stream.output import Format


def export(
    db: options.Db = options.DEFAULT_DB,
    form: Annotated[
        Format, options.setting("format", "CSV is made for spreadsheets.")
    ] = Format.JSONL,
    topic: Annotated[str | None, options.setting("topic", "Only this topic's posts.")] = None,
    rejected: Annotated[
        bool, typer.Option("--rejected", help="List the rejected records instead.")
    ] = False,
    labels: Annotated[
        bool,
        typer.Option("--corrections", help="Write the corrected labels, for `train --labels`."),
    ] = False,
) -> None:
    """Write the stored posts with their results."""
    from moodtide.store import Store, corrections
    from moodtide.store.views import Selection

    if bool(topic) + rejected + labels > 1 or (labels and form is Format.CSV):
        raise typer.BadParameter(
            "Give one of --topic, --rejected and --corrections. Corrections come as JSON Lines."
        )
    with Store(db, create=False) as store:
        if rejected:
            lines = output.rejections(store.rejections(), form)
        elif labels:
            lines = output.labels(corrections.labels(store.engine))
        else:
            lines = output.posts(store.results(Selection(topic=topic)), form)
        sys.stdout.writelines(lines)

"""The `moodtide` command. Each subcommand imports what it needs when it runs, to start quickly."""

import sys
from importlib.metadata import version
from typing import Annotated

import typer

from moodtide.cli import analyze, export, monitor, publish, run, topics, train, triton, worker
from moodtide.cli.options import with_groups
from moodtide.schemas.errors import MoodtideError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in (
    *(analyze.analyze, run.run, run.demo, export.export),
    *(monitor.serve, monitor.grafana, monitor.prune),
    *(publish.publish, worker.worker, worker.replay, publish.dead_letters, triton.triton),
    *(train.train, train.evaluate),
):
    app.command()(with_groups(command))
app.add_typer(topics.app, name="topics")


@app.callback(invoke_without_command=True)
def root(
    show_version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    """Sentiment, aspects, sarcasm, emoji and emotions for English and Chinese posts."""
    if show_version:
        print(version("moodtide"))
        raise typer.Exit


def main() -> None:
    # Results are UTF-8 whatever the locale, and CSV keeps its own line ends.
    sys.stdout.reconfigure(encoding="utf-8", newline="")  # type: ignore[union-attr]
    try:
        app()
    except (MoodtideError, OSError) as error:
        sys.exit(f"moodtide: {error}")

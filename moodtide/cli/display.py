"""Results for a person at a terminal. Posts' text is shown as text, never as markup or escapes."""

import re
from collections.abc import Iterable

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from moodtide.schemas.analysis import Analysis
from moodtide.schemas.events import Entry
from moodtide.schemas.post import Post

_COLOURS = {"negative": "red", "neutral": "default", "positive": "cyan"}
_SIGNS = {"negative": "-", "neutral": "=", "positive": "+"}
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_SHOWN = 280  # characters of a post


def _plain(text: str, style: str = "") -> Text:
    return Text(_CONTROL.sub(" ", text[:_SHOWN]) + "…" * (len(text) > _SHOWN), style)


class PostTable:
    """Printed a batch at a time, in columns that line up from one batch to the next."""

    def __init__(self) -> None:
        self._console, self._first = Console(), True

    def show(self, results: Iterable[tuple[Entry, Analysis]]) -> None:
        table = Table(box=box.SIMPLE_HEAD, show_header=self._first, show_edge=False, expand=True)
        table.add_column("Post", ratio=2, overflow="fold")
        table.add_column("Sentiment", width=14, overflow="fold")
        table.add_column("Aspects", ratio=1, overflow="fold")
        table.add_column("Emoji", width=6)
        for (record, _, _), result in results:
            post = _plain(record.text if isinstance(record, Post) else "")
            verdict = Text(result.status.replace("_", " "), "dim")
            if mood := result.sentiment:
                verdict = Text(f"{mood.label} {mood.scores[mood.label]:.0%}", _COLOURS[mood.label])
            if result.sarcasm and result.sarcasm.label:
                verdict.append("\nsarcastic", "yellow")
            terms = (
                _plain(f"{_SIGNS[each.label]} {each.term}", _COLOURS[each.label])
                for each in result.aspects
            )
            table.add_row(
                Text("\n").join(
                    part for part in (post, *(_plain(note, "dim") for note in result.notes)) if part
                ),
                verdict,
                Text("\n").join(terms),
                "".join(each.emoji for each in result.emoji[:3]),
            )
        self._console.print(table)
        self._first = False

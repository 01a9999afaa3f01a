"""Reads a user's labelled file: exported corrections, or any table with a column of labels."""

from collections.abc import Iterator
from pathlib import Path

from moodtide.schemas.corrections import Labelled
from moodtide.schemas.errors import SourceError
from moodtide.schemas.post import BadRecord, Post, checked
from moodtide.stream.columns import plain_name
from moodtide.stream.readers.files import HEAD_BYTES, read_file

_COLUMNS = {
    **dict.fromkeys(("label", "sentiment"), "sentiment"),
    **dict.fromkeys(("sarcastic", "sarcasm"), "sarcasm"),
    "aspects": "aspects",
}


def read_labels(path: Path) -> Iterator[Labelled]:
    """A row with no label is passed over. One that cannot be read stops it."""
    with path.open("rb", HEAD_BYTES) as file:
        for number, (post, row, _) in enumerate(read_file(file, str(path)), 1):  # type: ignore[arg-type]
            cells = {plain_name(name): cell for name, cell in (row or {}).items()}
            given = {
                field: cell.strip().lower() if isinstance(cell, str) else cell
                for name, field in _COLUMNS.items()
                if (cell := cells.get(name)) not in (None, "", [])
            }
            found = (
                checked(Labelled, given | {"text": post.text})
                if given and isinstance(post, Post)
                else post
            )
            if isinstance(found, BadRecord):
                raise SourceError(f"{path}, record {number}: {found.reason}.")
            if isinstance(found, Labelled):
                yield found

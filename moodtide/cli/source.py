"""A file or standard input as batches of records, with a progress bar and a closing summary."""

import io
import sys
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from tqdm import tqdm

from moodtide.schemas.errors import SourceError
from moodtide.schemas.labels import STATUSES
from moodtide.schemas.post import Record
from moodtide.stream.batching import batches
from moodtide.stream.files import HEAD_BYTES, InputFormat, read_records

if TYPE_CHECKING:
    from moodtide.stream.pipeline import Tally


class Source:
    def __init__(self, given: str, form: InputFormat | None, encoding: str | None) -> None:
        piped = given == "-"
        try:
            # Not `sys.stdin`, whose lock the reader thread would still hold at exit.
            file = io.FileIO(0 if piped else given, closefd=not piped)
        except OSError as error:
            raise SourceError(f"{given} cannot be read: {error.strerror}.") from error
        self.name = "standard input" if piped else str(Path(given).absolute())
        self.folder = None if piped else Path(given).parent
        self._records = read_records(io.BufferedReader(file, HEAD_BYTES), self.name, form, encoding)

    def batches(self, progress: bool = True) -> Iterator[list[Record]]:
        with tqdm(unit=" posts", delay=1, leave=False, disable=None if progress else True) as bar:
            for batch in batches(self._records):
                yield batch
                bar.update(len(batch))


def summarise(statuses: Counter[str], started: float, more: str = "") -> None:
    counts = ", ".join(f"{statuses[status]:,} {status}" for status in STATUSES)
    seconds = time.monotonic() - started
    print(f"Read {statuses.total():,} in {seconds:.1f} s: {counts}.{more}", file=sys.stderr)


def summarise_stored(tally: "Tally", started: float) -> None:
    more = f" {tally.already_stored:,} were already stored." if tally.already_stored else ""
    if tally.statuses["rejected"]:
        more += " `moodtide export --rejected` says why."
    summarise(tally.statuses, started, more)

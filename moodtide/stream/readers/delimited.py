"""CSV and TSV, as rows of cells."""

import csv
import io
from collections import deque
from collections.abc import Iterator

from moodtide.schemas import limits
from moodtide.schemas.post import BadRecord
from moodtide.stream.columns import Layout
from moodtide.stream.readers import lines
from moodtide.stream.readers.tables import TITLE_ROWS, Row, fit

SEPARATORS = ",", "\t", ";", "|"
csv.field_size_limit(max(csv.field_size_limit(), limits.RECORD_BYTES))


def header_of(head: str, layout: Layout) -> tuple[str, list[str]]:
    """The separator that makes one of the first lines look most like a header, and its cells."""
    first = head.replace("\r", "\n").split("\n")[: 2 * TITLE_ROWS]
    tries = [
        (mark, next(csv.reader([line], delimiter=mark))) for line in first for mark in SEPARATORS
    ]
    return max(tries, key=lambda each: fit(each[1], layout))


def rows(text: io.TextIOWrapper, separator: str, padded: bool) -> Iterator[Row]:
    """A stray quote costs at most its own line: those that it swallowed are read again."""
    source, taken, size = enumerate(lines.bounded(text), 1), list[tuple[int, str]](), 0
    again = deque[tuple[int, str]]()

    def feed() -> Iterator[str]:
        nonlocal size
        while line := again.popleft() if again else next(source, None):
            taken.append(line)
            size += len(line[1])
            if isinstance(line[1], lines.Oversized) or size > limits.RECORD_BYTES:
                raise csv.Error(limits.too_long())
            yield line[1]

    while True:
        try:
            for cells in csv.reader(
                feed(), delimiter=separator, skipinitialspace=padded, strict=True
            ):
                raw = "".join(line for _, line in taken)
                yield Row(taken[0][0], lines.flaw(raw, text.encoding) or cells, raw)
                taken.clear()
                size = 0
            return
        except csv.Error:
            (number, raw), *swallowed = taken
            again.extendleft(reversed(swallowed))
            taken.clear()
            size = 0
        # Programs that write TSV often quote nothing, so there a quote is just a character.
        bare = raw.removesuffix("\n").split("\t") if separator == "\t" else None
        unclosed = BadRecord("a quote in the row is not closed, or is followed by more text")
        yield Row(number, lines.flaw(raw, text.encoding) or bare or unclosed, raw)

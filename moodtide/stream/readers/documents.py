"""Cuts JSON documents into records, so that an array is never held, nor lost to one bad item."""

import io
import re
from collections.abc import Iterator

from moodtide.schemas import limits
from moodtide.stream.readers.lines import KEPT_OF_OVERSIZED, Oversized

_CHUNK = 2**16
_STRING = r'"(?:[^"\\]++|\\.)*+'
# Each runs up to the next mark that matters, or to a string that the chunk does not finish.
_INSIDE = re.compile(rf'(?:[^"\[\]{{}}]++|{_STRING}")*+', re.DOTALL)
_BETWEEN = re.compile(rf'(?:[^"\[\]{{}},]++|{_STRING}")*+', re.DOTALL)
_OPEN_STRING = re.compile(_STRING, re.DOTALL)


def items(text: io.TextIOWrapper) -> Iterator[tuple[int, str]]:
    """The first line and the text of each top-level object, and of each top-level array's items."""
    item, depth, in_array, carried = _Item(), 0, False, ""
    while chunk := text.read(_CHUNK):
        chunk, start, at, carried = carried + chunk, len(carried), 0, ""
        while (at := _end(_INSIDE if depth else _BETWEEN, chunk, at)) < len(chunk):
            mark = chunk[at]
            if mark == '"':
                carried = mark + chunk[_end(_OPEN_STRING, chunk, at) :]
                break
            at += 1
            if mark == "{" or (mark == "[" and (depth or in_array)):
                depth += 1
            elif depth > 1:
                depth -= 1
            else:
                item.add(chunk[start : at if depth or mark == "}" else at - 1])
                in_array = in_array if depth or mark in ",}" else mark == "["
                start, depth = at, 0
                yield from item.finish()
        item.add(chunk[start:])
    yield from item.finish()


def _end(pattern: re.Pattern[str], chunk: str, at: int) -> int:
    return match.end() if (match := pattern.match(chunk, at)) else at


class _Item:
    def __init__(self) -> None:
        self._parts: list[str] = []
        self._size, self._first_line, self._line = 0, 1, 1

    def add(self, part: str) -> None:
        self._line += part.count("\n")
        if not self._parts:
            part = part.lstrip("\ufeff \t\n")
            self._first_line = self._line - part.count("\n")
        if part and self._size <= limits.RECORD_BYTES:
            self._parts.append(part)
            self._size += len(part)

    def finish(self) -> Iterator[tuple[int, str]]:
        parts, size, self._parts, self._size = self._parts, self._size, [], 0
        if size > limits.RECORD_BYTES:
            yield self._first_line, Oversized(parts[0][:KEPT_OF_OVERSIZED])
        elif parts:
            yield self._first_line, "".join(parts)

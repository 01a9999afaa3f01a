"""Cuts a run of items into lists of about the same weight."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


def chunks(items: Iterable[T], weight: Callable[[T], int], full: int) -> Iterator[list[T]]:
    chunk, size = [], 0
    for item in items:
        chunk.append(item)
        if (size := size + weight(item)) >= full:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk

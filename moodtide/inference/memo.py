"""Keeps the latest results, so that a repost's words and images are not computed again."""

import hashlib
import threading
from collections.abc import Callable, Hashable
from typing import Any, Generic, TypeVar

from cachetools import LRUCache
from numpy.typing import NDArray

Given = TypeVar("Given")
Result = TypeVar("Result")


class Memo(Generic[Given, Result]):
    def __init__(self, size: int, key: Callable[[Given], Hashable]) -> None:
        self._kept: LRUCache[Hashable, Result] = LRUCache(size)
        self._key, self._lock = key, threading.Lock()

    def each(
        self, given: list[Given], compute: Callable[[list[Given]], list[Result]]
    ) -> list[Result]:
        keys = list(map(self._key, given))
        with self._lock:
            found = {key: self._kept[key] for key in keys if key in self._kept}
        missing = {key: one for key, one in zip(keys, given, strict=True) if key not in found}
        found.update(zip(missing, compute(list(missing.values())), strict=True))
        with self._lock:
            self._kept.update(found)
        return [found[key] for key in keys]


def digest(array: NDArray[Any]) -> bytes:
    return hashlib.sha256(array.tobytes()).digest()

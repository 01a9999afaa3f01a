"""The Python interface: posts in, an `Analysis` for each out."""

import os
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any, overload

from moodtide.inference.bundle import SHIPPED, Bundle
from moodtide.inference.chunks import chunks
from moodtide.inference.engine import Engine, LocalEngine, posts_per_call
from moodtide.inference.pictures import Pictures, Wanted
from moodtide.inference.prepare import Preparer
from moodtide.schemas import limits
from moodtide.schemas.analysis import Analysis
from moodtide.schemas.errors import needs_extra
from moodtide.schemas.post import BadRecord, Post, Record, to_record

Input = str | Post | Mapping[str, Any] | BadRecord
Asked = tuple[Record, list[Wanted]]
_AT_A_TIME = 1024  # posts, or their images if those are more


class Analyzer:
    """Analyses posts. Make one and keep it; threads may share it.

    Args:
        models: a bundle's folder, in place of the shipped one.
        images: False loads no image of any kind.
        image_root: the folder that image paths given as strings must lead into; None allows none.
        threads: how many posts, or requests to Triton, are worked on at once; by default, one for
            each core.
        triton: the `host:port` of a Triton server that runs the models, in place of this process.
        image_networks: private networks, such as 10.0.0.0/8, that image links may lead into.
        image_timeout: the seconds in which a linked image must arrive.
    """

    def __init__(
        self,
        models: str | Path | None = None,
        *,
        images: bool = True,
        image_root: str | Path | None = ".",
        threads: int | None = None,
        triton: str | None = None,
        image_networks: Iterable[str] = (),
        image_timeout: float = limits.IMAGE_SECONDS,
    ) -> None:
        self.bundle = Bundle(Path(models or SHIPPED))
        self.image_root = None if image_root is None else Path(image_root).resolve()
        self._threads = threads or cores()
        pictures = Pictures(image_networks, image_timeout, self._threads) if images else None
        self.prepare = Preparer(self.bundle, pictures)
        self.engine: Engine
        if triton:
            with needs_extra("triton"):
                from moodtide.inference.triton.client import TritonEngine
            self.engine = TritonEngine(self.bundle, triton)
        else:
            self.engine = LocalEngine(self.bundle)

    @property
    def model_version(self) -> str:
        return self.engine.model_version

    @overload
    def analyze(self, posts: str | Post | Mapping[str, Any]) -> Analysis: ...  # type: ignore[overload-overlap]
    @overload
    def analyze(self, posts: Iterable[Input]) -> list[Analysis]: ...
    def analyze(self, posts: Input | Iterable[Input]) -> Analysis | list[Analysis]:
        """One result for each text, `Post` or dict, in order. A bad one comes back `rejected`."""
        if isinstance(posts, str | Post | Mapping | BadRecord):
            return self._analyze([self._ask(posts)])[0]
        results: list[Analysis] = []
        with ThreadPoolExecutor(self._threads) as pool:
            for chunk in chunks(map(self._ask, posts), lambda each: len(each[1]) or 1, _AT_A_TIME):
                step = posts_per_call(self.engine, sum(map(_weight, chunk)), self._threads)
                calls = [
                    (places, pool.submit(self._analyze, [chunk[at] for at in places]))
                    for places in _as_ready(chunk, step)
                ]
                found = {
                    at: each
                    for places, call in calls
                    for at, each in zip(places, call.result(), strict=True)
                }
                results += (found[at] for at in range(len(chunk)))
        return results

    def _ask(self, given: Input) -> Asked:
        record = _as_record(given)
        return record, self.prepare.ask(record) if isinstance(record, Post) else []

    def _analyze(self, given: list[Asked]) -> list[Analysis]:
        posts = [(post, asked) for post, asked in given if isinstance(post, Post)]
        scored = iter(self.engine.score([self.prepare(*each, self.image_root) for each in posts]))
        return [
            next(scored) if isinstance(record, Post) else self._rejected(record)
            for record, _ in given
        ]

    def _rejected(self, bad: BadRecord) -> Analysis:
        why = f"line {bad.line}: {bad.reason}" if bad.line else bad.reason
        return Analysis(id=bad.id, status="rejected", model_version=self.model_version, notes=[why])


def _weight(asked: Asked) -> int:
    """About how many short posts it is worth, in time and in memory."""
    record, pictures = asked
    return 1 + 4 * len(pictures) + (len(record.text) // 200 if isinstance(record, Post) else 0)


def _as_ready(chunk: list[Asked], step: int) -> Iterator[list[int]]:
    """Places in the chunk, as their links arrive. So a dead link holds up no thread."""
    waiting = {
        at: [each.fetch for each in asked if each.fetch] for at, (_, asked) in enumerate(chunk)
    }
    while waiting:
        ready = [at for at, fetches in waiting.items() if all(each.done() for each in fetches)]
        yield from chunks(ready, lambda at: _weight(chunk[at]), step)
        for at in ready:
            del waiting[at]
        wait([each for fetches in waiting.values() for each in fetches], timeout=0.05)


def _as_record(given: Input) -> Record:
    if isinstance(given, Post | BadRecord):
        return given
    return to_record({"text": given} if isinstance(given, str) else given)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

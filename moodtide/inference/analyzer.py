"""The Python interface: posts in, an `Analysis` for each out."""

import os
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice
from pathlib import Path
from typing import Any, overload

from moodtide.inference.bundle import SHIPPED, Bundle
from moodtide.inference.engine import Engine, LocalEngine
from moodtide.inference.prepare import Preparer
from moodtide.schemas.analysis import Analysis
from moodtide.schemas.errors import needs_extra
from moodtide.schemas.post import BadRecord, Post, Record, to_record

Input = str | Post | Mapping[str, Any] | BadRecord


class Analyzer:
    """Analyses posts. Make one and keep it; threads may share it.

    Args:
        models: a bundle's folder, in place of the shipped one.
        images: False loads no image of any kind.
        image_root: the folder that image paths given as strings must lead into; None allows none.
        threads: how many posts, or requests to Triton, are worked on at once; by default, one for
            each core.
        triton: the `host:port` of a Triton server that runs the models, in place of this process.
    """

    def __init__(
        self,
        models: str | Path | None = None,
        *,
        images: bool = True,
        image_root: str | Path | None = ".",
        threads: int | None = None,
        triton: str | None = None,
    ) -> None:
        self.bundle = Bundle(Path(models or SHIPPED))
        root = None if image_root is None else Path(image_root).resolve()
        self.prepare = Preparer(self.bundle, images, root)
        self._threads = threads or cores()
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
            return self._analyze([posts])[0]
        results: list[Analysis] = []
        remaining, step = iter(posts), self.engine.posts_per_call
        with ThreadPoolExecutor(self._threads) as pool:
            while chunk := list(islice(remaining, 1024)):
                calls = (chunk[at : at + step] for at in range(0, len(chunk), step))
                results += chain.from_iterable(pool.map(self._analyze, calls))
        return results

    def _analyze(self, given: list[Input]) -> list[Analysis]:
        records = list(map(_as_record, given))
        ready = [self.prepare(record) for record in records if isinstance(record, Post)]
        scored = iter(self.engine.score(ready))
        return [
            next(scored) if isinstance(record, Post) else self._rejected(record)
            for record in records
        ]

    def _rejected(self, bad: BadRecord) -> Analysis:
        why = f"line {bad.line}: {bad.reason}" if bad.line else bad.reason
        return Analysis(id=bad.id, status="rejected", model_version=self.model_version, notes=[why])


def _as_record(given: Input) -> Record:
    if isinstance(given, Post | BadRecord):
        return given
    return to_record({"text": given} if isinstance(given, str) else given)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

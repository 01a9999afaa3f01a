"""A GPU outruns one core's Python, so other processes prepare its work."""

import gc
import multiprocessing
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from typing import Any

import torch

from moodtide.inference.analyzer import cores

_inherited: list[Callable[[Any], Any]] = []


def spare_cores(device: torch.device) -> int:
    """None where the CPU trains, or where a fork is not safe."""
    return cores() - 1 if device.type == "cuda" and sys.platform == "linux" else 0


def in_workers[Job, Result](
    function: Callable[[Job], Result], jobs: Iterable[Job], count: int
) -> Iterator[Result]:
    """As `map`, a few jobs ahead. The workers are forks, so `function` must not use torch."""
    if not count:
        yield from map(function, jobs)
        return
    ahead: deque[Future[Result]] = deque()
    with ProcessPoolExecutor(
        count, multiprocessing.get_context("fork"), _keep, (function,)
    ) as pool:
        for job in jobs:
            ahead.append(pool.submit(_call, job))
            if len(ahead) > count:
                yield ahead.popleft().result()
        yield from (each.result() for each in ahead)


def _keep(function: Callable[[Any], Any]) -> None:
    gc.freeze()  # or each collection walks, and so copies, all the corpora
    _inherited.append(function)


def _call(job: Any) -> Any:
    return _inherited[-1](job)

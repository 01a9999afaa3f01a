"""Gets every message of a batch handled: it waits out outages, and finds a post that crashes."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Self

import tenacity

from moodtide.inference.chunks import chunks
from moodtide.schemas.errors import EngineError, Outage
from moodtide.stream.kafka.handler import Handler
from moodtide.stream.kafka.lane import Lane
from moodtide.stream.kafka.messages import Message
from moodtide.stream.pipeline import Tally

log = logging.getLogger(__name__)
BATCH_MESSAGES = 512
STRIKES = 3
_PART_BYTES = 16 * 2**20


class Stopped(Exception):
    """The batch was given up on request, and must not be acknowledged."""


class Delivery:
    def __init__(self, handler: Handler, lanes: int) -> None:
        self.waiting_for: dict[int, str] = {}  # by thread
        self._lanes = [Lane(handler) for _ in range(lanes)]
        self._pool = ThreadPoolExecutor(lanes)
        self._stopping = threading.Event()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop_waiting()
        for lane in self._lanes:
            lane.close()
        self._pool.shutdown()
        for lane in self._lanes:  # one may have been starting
            lane.close()

    def stop_waiting(self) -> None:
        """Work in hand goes on. What would have to wait raises `Stopped`."""
        self._stopping.set()

    def ready(self) -> str:
        """Waits for the store and the engine, and gives the model's version."""
        return max(self._pool.map(self._ready, self._lanes))

    def deliver(self, batch: list[Message]) -> Tally:
        """A key keeps to one lane, so that its order holds."""
        shares: list[list[Message]] = [[] for _ in self._lanes]
        for message in batch:
            shares[hash(message.key or message.position.partition) % len(shares)].append(message)
        total = Tally()
        for tallies in self._pool.map(self._share, self._lanes, shares):
            for tally in tallies:
                total.add(tally)
        return total

    def patiently[T](self, job: Callable[[], T], *also: type[Exception]) -> T:
        """Tries until it works. The pauses are random, so lanes do not retry in step."""
        thread = threading.get_ident()

        def note(call: tenacity.RetryCallState) -> None:
            why = str(call.outcome and call.outcome.exception())
            if self.waiting_for.get(thread) != why:
                log.warning("Waiting. %s", why)
            self.waiting_for[thread] = why

        result = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type((Outage, *also)),
            wait=tenacity.wait_random_exponential(0.5, max=5),
            before_sleep=note,
            sleep=self._pause,
        )(job)
        if self.waiting_for.pop(thread, None):
            log.info("Carrying on")
        return result

    def _pause(self, seconds: float) -> None:
        if self._stopping.wait(seconds):
            raise Stopped

    def _ready(self, lane: Lane) -> str:
        self._pause(0)
        version: str = self.patiently(lambda: lane.call("check"), EngineError)
        return version

    def _share(self, lane: Lane, messages: list[Message]) -> list[Tally]:
        parts = chunks(messages, lambda message: len(message.value or b""), _PART_BYTES)
        return [tally for part in parts for tally in self._settle(lane, part)]

    def _settle(self, lane: Lane, messages: list[Message], strikes: int = 0) -> list[Tally]:
        """A post is blamed only if it fails alone, each time straight after a good post passed."""
        try:
            return [self.patiently(lambda: lane.call("handle", messages))]
        except EngineError as error:
            why = str(error)
        log.warning("A batch of %d failed: %s", len(messages), why)
        self._ready(lane)
        if half := len(messages) // 2:
            return self._settle(lane, messages[:half]) + self._settle(lane, messages[half:])
        if strikes >= STRIKES:
            fault = f"the post failed each time it was tried: {why}"[:500]
            blamed = [messages[0]._replace(fault=fault)]
            return [self.patiently(lambda: lane.call("handle", blamed), EngineError)]
        return self._settle(lane, messages, strikes + 1)

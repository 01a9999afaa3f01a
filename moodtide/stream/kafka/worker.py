"""The Faust worker: take a batch, have it handled, and only then acknowledge it."""

import asyncio
import logging
import signal
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import faust
from aiokafka.errors import KafkaError
from faust.types import TP

from moodtide.schemas.errors import MoodtideError
from moodtide.schemas.position import Position
from moodtide.stream.kafka import messages, monitor
from moodtide.stream.kafka.cluster import Cluster
from moodtide.stream.kafka.delivery import BATCH_MESSAGES, Delivery, Stopped
from moodtide.stream.kafka.faust_app import ReadingApp
from moodtide.stream.pipeline import Tally

log = logging.getLogger(__name__)
BATCH_SECONDS = 0.1
STALL_SECONDS = 120.0
_FINISH_SECONDS, _LEAVE_SECONDS = 15, 5
_WATCH_SECONDS = 2


class Worker:
    def __init__(self, cluster: Cluster, topic: str, group: str, delivery: Delivery) -> None:
        self.tally = Tally()
        self._cluster, self._topic, self._group, self._delivery = cluster, topic, group, delivery
        self._stop, self._in_hand = asyncio.Event(), asyncio.Lock()
        self._failure: Exception | None = None
        self._next: dict[TP, int] = {}  # the first offset that is not yet handled
        self._kafka_problem: str | None = "Starting."
        self._progressed_at = time.monotonic()

    def problem(self) -> str | None:
        """Why the worker is not getting through its partitions, if it is not."""
        waiting_for = max(self._delivery.waiting_for.copy().values(), default=None)
        if why := waiting_for or self._kafka_problem:
            return why
        if self._stalled():
            return f"Posts are waiting, with no progress in {STALL_SECONDS:.0f} s."
        return None

    async def run(self) -> None:
        """Until SIGTERM or SIGINT."""
        for number in signal.SIGTERM, signal.SIGINT:
            asyncio.get_running_loop().add_signal_handler(number, self._end)
        with suppress(Stopped):
            version = await asyncio.to_thread(self._delivery.ready)
            log.info("Reading %s as group %s, with model %s", self._topic, self._group, version)
            await self._read()
        if self._failure:
            raise self._failure

    async def _read(self) -> None:
        app = ReadingApp(self._cluster, self._group)
        topic = app.topic(self._topic, key_serializer="raw", value_serializer="raw", acks=False)

        @app.agent(topic, concurrency=1)
        async def analyse(stream: Any) -> None:
            # Faust would restart an agent that raises, after the batch that it failed on.
            try:
                async for events in stream.noack_take(BATCH_MESSAGES, within=BATCH_SECONDS):
                    async with self._in_hand:
                        if not self._stop.is_set():
                            await self._handle(app, [event.message for event in events])
            except Exception as error:
                self._end(error)

        jobs = [asyncio.create_task(job) for job in (self._run_app(app), self._watch(app))]
        await self._stop.wait()
        with suppress(TimeoutError):
            await asyncio.wait_for(self._in_hand.acquire(), _FINISH_SECONDS)
        await asyncio.wait([asyncio.create_task(app.stop())], timeout=_LEAVE_SECONDS)
        for job in jobs:
            job.cancel()

    async def _handle(self, app: ReadingApp, taken: Sequence[Any]) -> None:
        if not (taken := list(filter(app.is_current, taken))):
            return
        batch = [
            messages.received(
                Position(each.topic, each.partition, each.offset, round(each.timestamp * 1000)),
                each.key,
                each.value,
                each.headers or (),
            )
            for each in taken
        ]
        self._next |= {each.tp: each.offset for each in reversed(taken)}
        tally = await asyncio.to_thread(self._delivery.deliver, batch)
        self._progressed_at = time.monotonic()
        if offsets := {each.tp: each.offset + 1 for each in taken if app.is_current(each)}:
            with tally.timing("acknowledge"):
                await app.acknowledge(offsets)
            self._next |= offsets
        self.tally.add(tally)
        monitor.count(tally)

    async def _run_app(self, app: ReadingApp) -> None:
        try:
            await app.start()
            await app.wait_until_stopped()
        except Exception as error:
            app.crash_reason = error
        self._end(MoodtideError(f"The Kafka consumer stopped: {app.crash_reason!r}"))

    async def _watch(self, app: ReadingApp) -> None:
        """Measures the lag, and ends a worker that has posts waiting but is given none."""
        while True:
            await asyncio.sleep(_WATCH_SECONDS if self._kafka_problem != "Starting." else 0.2)
            if not app.consumer_generation_id:
                continue
            try:
                lag = await asyncio.wait_for(self._lag(app), 3 * _WATCH_SECONDS)
            except KafkaError, TimeoutError, faust.exceptions.FaustError:
                lag = None
            self._kafka_problem = "Kafka does not answer." if lag is None else None
            if lag is not None:
                monitor.show_lag(lag)
            busy = self._in_hand.locked()
            if lag is None or not (busy or any(lag.values())):
                self._progressed_at = time.monotonic()
            elif not busy and self._stalled():
                self._end(MoodtideError(f"{self.problem()} Start the worker again."))

    async def _lag(self, app: ReadingApp) -> dict[int, int]:
        assigned = app.consumer.assignment()
        lag = {}
        for tp, end in (await app.consumer.highwaters(*assigned) if assigned else {}).items():
            # When idle, the fetch position is the truth: it has passed the transaction markers.
            done = await app.consumer.position(tp) or 0
            if self._in_hand.locked():
                done = self._next.get(tp, done)
            lag[tp.partition] = max(end - done, 0)
        return lag

    def _stalled(self) -> bool:
        return time.monotonic() - self._progressed_at > STALL_SECONDS

    def _end(self, failure: Exception | None = None) -> None:
        if not self._stop.is_set():
            self._failure = failure
        self._stop.set()
        self._delivery.stop_waiting()

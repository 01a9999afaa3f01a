"""Runs a handler in a child process, so that no post can take the worker down with it."""

import gc
import logging
import multiprocessing
import signal
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any

from moodtide.schemas.errors import EngineError, MoodtideError
from moodtide.stream.kafka.handler import Handler

log = logging.getLogger(__name__)


class Lane:
    """For one thread at a time. After a crash, the next call starts a new process."""

    def __init__(self, handler: Handler) -> None:
        self._handler = handler
        self._child: tuple[BaseProcess, Connection] | None = None

    def call(self, method: str, *arguments: object) -> Any:
        child, pipe = self._child = self._child or self._start()
        try:
            pipe.send((method, arguments))
            answer = pipe.recv()
        except EOFError, OSError:
            self.close()
            raise EngineError(f"the analysing process died with status {child.exitcode}") from None
        if isinstance(answer, MoodtideError):
            raise answer
        return answer

    def close(self) -> None:
        running, self._child = self._child, None
        if running:
            running[0].kill()
            running[0].join()

    def _start(self) -> tuple[BaseProcess, Connection]:
        context = multiprocessing.get_context("spawn")
        ours, theirs = context.Pipe()
        child = context.Process(target=_serve, args=(self._handler, theirs))
        child.start()
        theirs.close()
        return child, ours


def _serve(handler: Handler, pipe: Connection) -> None:
    for number in signal.SIGINT, signal.SIGTERM:  # the parent finishes its batch, then ends this
        signal.signal(number, signal.SIG_IGN)
    logging.getLogger("kafka").setLevel(logging.CRITICAL)
    gc.set_threshold(50_000)  # a batch is many short-lived objects, and hardly any cycles
    with suppress(EOFError, OSError):  # the parent has gone
        while True:
            method, arguments = pipe.recv()
            try:
                answer = getattr(handler, method)(*arguments)
            except MoodtideError as error:
                answer = error
            except Exception as error:
                log.exception("A batch failed")
                answer = EngineError(f"{type(error).__name__}: {error}")
            pipe.send(answer)

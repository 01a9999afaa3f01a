"""The chores of any long-running command: alerts, their notices, and new topics' old posts."""

import logging
import threading
import time
from collections.abc import Sequence
from functools import cached_property
from typing import Self

from moodtide.monitor import alerts
from moodtide.schemas.errors import StoreError
from moodtide.store import Store, topics

log = logging.getLogger(__name__)
CHECK_SECONDS = 15


class Watch:
    """Runs in a thread for the length of a `with` block. Any number may share a store."""

    def __init__(self, db: str, notify: Sequence[str], minimum: int, cool_down: int) -> None:
        self._db, self._minimum, self._cool_down = db, minimum, cool_down
        self._notifier = None
        if notify:
            from moodtide.monitor.notify import Notifier  # Apprise is slow to load

            self._notifier = Notifier(notify)
        self._wake, self._ended = threading.Event(), False
        self._checking = threading.Lock()

    def __enter__(self) -> Self:
        threading.Thread(target=self._run, name="watch", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended = True
        self._wake.set()
        if "_store" in vars(self):
            self._store.engine.dispose()

    def wake(self) -> None:
        self._wake.set()

    def check(self) -> None:
        with self._checking:
            now = int(time.time())
            for summary in alerts.check(self._store, now, self._minimum, self._cool_down):
                log.warning("Alert. %s", summary)
            if self._notifier:
                self._notifier.send(self._store, now)

    @cached_property
    def _store(self) -> Store:
        return Store(self._db)

    def _run(self) -> None:
        behind = False
        while True:
            self._wake.wait(0 if behind else CHECK_SECONDS)
            self._wake.clear()
            if self._ended:
                return
            behind, deadline = False, time.monotonic() + CHECK_SECONDS
            try:
                self.check()
                steps = topics.catch_up(self._store.engine)
                behind = any(self._ended or time.monotonic() > deadline for _ in steps)
            except StoreError as error:
                log.warning("Alerts cannot be checked just now. %s", error)
            except Exception:  # the next round must still come
                log.exception("Checking alerts failed")

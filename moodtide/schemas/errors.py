"""Failures whose message is written for the user."""

from collections.abc import Iterator
from contextlib import contextmanager


class MoodtideError(Exception):
    """The job cannot go on. The command line prints the message without a traceback."""


class BundleError(MoodtideError):
    pass


class SourceError(MoodtideError):
    pass


class StoreError(MoodtideError):
    pass


class Outage(MoodtideError):
    """A service failed through no fault of the posts. A worker waits, and tries them again."""


class StoreOutage(StoreError, Outage):
    pass


class EngineError(MoodtideError):
    """Analysis failed. It may be the engine's fault, or one post's."""


class RefusedData(StoreError, EngineError):
    """The database will not hold some value. A worker finds the post, as it does after a crash."""


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise MoodtideError(
            f"{error.name} is not installed. In Moodtide's checkout, run: pip install '.[{extra}]'"
        ) from error

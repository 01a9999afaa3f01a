"""Failures whose message is written for the user."""

from collections.abc import Iterator
from contextlib import contextmanager
from unicodedata import east_asian_width


class MoodtideError(Exception):
    """The job cannot go on. The command line prints the message without a traceback."""


class BundleError(MoodtideError):
    pass


class SourceError(MoodtideError):
    pass


class Refusal(MoodtideError):
    """What was asked for cannot be done as it stands."""


class NotFound(Refusal):
    pass


class QueryError(Refusal):
    def __init__(self, why: str, query: str, at: int) -> None:
        self.why, self.at = why, at
        line = " ".join(query.splitlines())
        before, after = line[max(at - 60, 0) : at], line[at : at + 30]
        columns = len(before) + sum(east_asian_width(char) in "WF" for char in before)
        pointer = f"{before}{after}\n  {' ' * columns}^"
        super().__init__(f"The query has a mistake at character {at + 1}: {why}.\n  {pointer}")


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

"""Whether the last minutes of a topic, or of one of its aspects, have left its own baseline.

A series has a row for each minute, the current one last: posts, scored posts, negative posts.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import median
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Series = NDArray[np.int64]
Measure = Literal["volume", "negative"]
WINDOWS = 5, 10, 30  # minutes
HOUR, DAY, WEEK = 60, 1440, 10_080
RECENT = max(WINDOWS) + HOUR

TIMES_USUAL, VOLUME_Z = 2.5, 5.0
# A rise in the negative share, and the standard errors that it needs. The lower bar is for a
# topic's longer windows alone: each aspect and window is another chance of a false alert.
SURE, LARGE = (0.1, 5.0), (0.2, 3.5)
LAST_HOUR_Z = 2.2
_LONGEST_LULL = 15  # minutes with no post at all; after more, the source is taken to be off
_LEAST_HISTORY = 30  # minutes


@dataclass(frozen=True)
class Finding:
    measure: Measure
    minutes: int
    posts: int
    observed: float  # posts, or the negative share
    usual: float


def unusual(live: Series, every: Series, minimum: int) -> list[tuple[Measure, int]]:
    """The windows that differ from the hour before them. It reads only `RECENT` minutes."""
    found: list[tuple[Measure, int]] = []
    for window in WINDOWS:
        posts, scored, negative = live[-window:].sum(0).tolist()
        if posts < minimum:
            continue
        before, judged, bad = every[-window - HOUR : -window].sum(0).tolist()
        if posts >= TIMES_USUAL * before * window / HOUR:
            found.append(("volume", window))
        if scored >= minimum and (
            judged < minimum
            or (
                negative / scored >= bad / judged + SURE[0]
                and _share_z(negative, scored, bad, judged) >= LAST_HOUR_Z
            )
        ):
            found.append(("negative", window))
    return found


def findings(
    live: Series, every: Series, running: NDArray[np.bool_], minimum: int, aspect: bool
) -> Iterator[Finding]:
    """`live` has the posts that may raise an alert. `every` has all, for up to a week."""
    for measure, window in unusual(live, every, minimum):
        posts, scored, negative = live[-window:].sum(0).tolist()
        past, on = every[:-window], running[:-window]
        if on.sum() < _LEAST_HISTORY:
            continue
        if measure == "volume":
            usual = _usual_rate(past[:, 0], on, window) * window
            z = math.sqrt(2 * max(posts * math.log(posts / usual) - posts + usual, 0))
            if posts >= TIMES_USUAL * usual and z >= VOLUME_Z:
                yield Finding(measure, window, posts, posts, usual)
            continue
        _, judged, bad = past.sum(0).tolist()
        z, rise = _share_z(negative, scored, bad, judged), negative / scored - bad / max(judged, 1)
        bars = [SURE] if aspect or window == WINDOWS[0] else [SURE, LARGE]
        if any(rise >= least and z >= errors for least, errors in bars):
            yield Finding(measure, window, scored, negative / scored, bad / judged)


def running(all_posts: NDArray[np.int64]) -> NDArray[np.bool_]:
    """The minutes in which posts were coming in, so that an outage lowers no baseline."""
    busy, minutes = np.flatnonzero(all_posts), np.arange(len(all_posts))
    edges = np.concatenate([[-WEEK], busy, [2 * WEEK]])
    gaps = np.diff(edges)[np.searchsorted(busy, minutes)]
    return np.asarray((all_posts > 0) | (gaps <= _LONGEST_LULL))


def _usual_rate(posts: NDArray[np.int64], on: NDArray[np.bool_], window: int) -> float:
    """A minute's posts in the last hour, or at this time on other days if that is more."""

    def rate(start: int, end: int) -> float | None:
        minutes = on[max(start, 0) : max(end, 0)].sum()
        return (posts[max(start, 0) : max(end, 0)].sum() + 1) / minutes if minutes >= 10 else None

    now = len(posts)
    same_time = (now + window // 2 - days * DAY for days in range(1, 8))
    daily = [each for at in same_time if (each := rate(at - HOUR // 2, at + HOUR // 2))]
    return max(rate(now - HOUR, now) or 0, median(daily or [rate(0, now) or 0]))


def _share_z(hits: int, count: int, base_hits: int, base_count: int) -> float:
    """The root of the likelihood ratio that the first share is above the second; else 0."""
    if hits * base_count <= base_hits * count:
        return 0

    def fit(part: int, whole: int) -> float:
        return sum(n * math.log(n / whole) for n in (part, whole - part) if n)

    apart = fit(hits, count) + fit(base_hits, base_count)
    return math.sqrt(max(2 * (apart - fit(hits + base_hits, count + base_count)), 0))

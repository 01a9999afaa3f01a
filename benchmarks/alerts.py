"""False alerts and time to detection on simulated weeks. Usage: make bench-alerts

It calls the workers' own detector, as often as they do, with the default settings.
"""

import numpy as np

from moodtide.cli.monitor import Alerting
from moodtide.monitor import baseline
from moodtide.monitor.baseline import DAY, RECENT, WEEK
from moodtide.monitor.watch import CHECK_SECONDS

TICKS = 60 // CHECK_SECONDS  # in a minute
WEEKS, TRIALS = 10, 1000
ASPECT_SHARES = 0.3, 0.1, 0.03  # of the topic's posts
SWING = 0.6  # the busiest hour has four times the posts of the quietest
DEFAULTS = Alerting()


def traffic(draw: np.random.Generator, rate: float, ticks: int, first: int = 0) -> np.ndarray:
    """For each tick: posts, scored posts, negative posts. A fifth are negative."""
    rhythm = 1 + SWING * np.sin(2 * np.pi * (first + np.arange(ticks)) / (DAY * TICKS))
    posts = draw.poisson(rate / TICKS * rhythm)
    return np.stack([posts, posts, draw.binomial(posts, 0.2)], 1)


def alerts_at(ticks: np.ndarray, topic: np.ndarray, now: int, aspect: bool) -> set[str]:
    """With the minute that `now` falls in only partly filled."""

    def minutes(series: np.ndarray, count: int) -> np.ndarray:
        first = (now // TICKS + 1 - count) * TICKS
        part = np.zeros((count * TICKS, 3), np.int64)
        part[max(-first, 0) : now + 1 - first] = series[max(first, 0) : now + 1]
        return np.einsum("mtc->mc", part.reshape(count, TICKS, 3))

    recent = minutes(ticks, RECENT)
    if not baseline.unusual(recent, recent, DEFAULTS.minimum):
        return set()
    week, running = minutes(ticks, WEEK), baseline.running(minutes(topic, WEEK)[:, 0])
    return {
        each.measure for each in baseline.findings(week, week, running, DEFAULTS.minimum, aspect)
    }


def false_alerts(draw: np.random.Generator, rate: float) -> int:
    """In one week from an empty store, for a topic and its aspects together."""
    topic, raised = traffic(draw, rate, WEEK * TICKS, draw.integers(DAY * TICKS)), 0
    subjects = [topic]
    for share in ASPECT_SHARES:
        negative, other = (
            draw.binomial(n, share) for n in (topic[:, 2], topic[:, 0] - topic[:, 2])
        )
        subjects.append(np.stack([negative + other, negative + other, negative], 1))
    for series in subjects:
        quiet_until = {"volume": 0, "negative": 0}
        for now in range(len(series)):
            for measure in alerts_at(series, topic, now, series is not topic):
                if now >= quiet_until[measure]:
                    raised, quiet_until[measure] = raised + 1, now + DEFAULTS.cool_down * TICKS
    return raised


def minutes_to_catch(draw: np.random.Generator, rate: float) -> float:
    """The jump comes at any time of the second to seventh day."""
    jump = int(draw.integers(DAY * TICKS, WEEK * TICKS))
    ticks = traffic(draw, rate, jump + 60 * TICKS)
    ticks[jump:, 2] = draw.binomial(ticks[jump:, 0], 0.5)
    caught = (
        now for now in range(jump, len(ticks)) if "negative" in alerts_at(ticks, ticks, now, False)
    )
    return (next(caught, np.inf) + 1 - jump) / TICKS


def main() -> None:
    print("| Posts a minute | False a week | Most | Caught in 10 minutes | Median, minutes |")
    print("|---" * 5 + "|")
    for rate in 1, 10, 100:
        draw = np.random.default_rng(rate)
        false = [false_alerts(draw, rate) for _ in range(WEEKS)]
        waits = np.array([minutes_to_catch(draw, rate) for _ in range(TRIALS)])
        caught = f"{np.mean(waits <= 10):.1%} | {np.median(waits):.1f}"
        print(f"| {rate} | {np.mean(false):.1f} | {max(false)} | {caught} |", flush=True)


if __name__ == "__main__":
    main()

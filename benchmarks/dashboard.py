"""How soon each view answers, while posts arrive. Usage: make bench-dashboard CORPORA=folder"""

import json
import subprocess
import sys
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle, product
from pathlib import Path

import numpy as np
import psycopg

from benchmarks.large_store import fill, real_texts
from moodtide.schemas.tables import DAY, HOUR
from tests.services.browser import chromium
from tests.services.commands import Server
from tests.services.grafana import PANELS, expand
from tests.services.postgres import Postgres
from tests.services.process import MOODTIDE

ARRIVING = 20  # posts a second, through `run` and the models
SPANS = HOUR, 6 * HOUR, DAY, 7 * DAY, 30 * DAY
FILTERS = (
    *({}, {"topic": "t0"}, {"topic": "t40"}, {"topic": "t199"}, {"lang": "zh"}),
    *({"platform": "mastodon", "reposts": False}, {"topic": "t1", "lang": "en", "platform": "x"}),
    *({"text": text} for text in ("love", "coffee", '"happy birthday" OR 生日', "pizza NOT the")),
)
PICKS = {"sentiment": "negative"}, {"aspect": "beach"}, {"emotion": "fear"}, {"emoji": "🙄"}
Waits = dict[str, list[float]]


@contextmanager
def arriving(db: str, texts: list[str]) -> Iterator[None]:
    done = threading.Event()

    def feed(pipe) -> None:
        for text in cycle(texts):
            if done.wait(1 / ARRIVING):
                return pipe.close()
            post = {"id": str(time.time_ns()), "created_at": time.time(), "text": text}
            pipe.write(json.dumps(post | {"platform": "bluesky"}).encode() + b"\n")

    with subprocess.Popen([*MOODTIDE, "run", "-", "--db", db], bufsize=0, stdin=-1) as run:
        threading.Thread(target=feed, args=[run.stdin]).start()
        time.sleep(8)
        try:
            yield
        finally:
            done.set()


@contextmanager
def timed(waits: Waits, name: str) -> Iterator[None]:
    started = time.perf_counter()
    yield
    waits[name].append(time.perf_counter() - started)


def page_views(server: Server, waits: Waits) -> None:
    """The calls that the page makes. Without a span, it finds the range itself."""
    for span, filters, pick in zip(
        *zip(*product([None, *SPANS], FILTERS), strict=True), cycle(PICKS), strict=False
    ):
        until = int(time.time()) // (step := HOUR if span and span > DAY else 60) * step + step
        edges = {"since": until - span, "until": until} if span else {}
        with timed(waits, "overview"):
            overview = server.get("overview", **filters, **edges)
        view = filters | {name: overview[name] for name in ("since", "until")}
        for path in "aspects", "rising", "comparison", "alerts", "posts":
            with timed(waits, path):
                server.get(path, **view)
        with timed(waits, "posts behind a bar"):
            server.get("posts", **view, **pick)
        with timed(waits, "contents"):
            server.get("contents")


def grafana_panels(db: str, waits: Waits) -> None:
    choices = (
        {},
        {"topic": 1},
        {"topic": 200},
        {"lang": "zh", "reposts": "false"},
        {"aspect": "beach"},
    )
    with psycopg.connect(db, autocommit=True, options="-c jit=off") as connection:  # as reader.sql
        for span, chosen, (title, sql) in product(SPANS, choices, PANELS.items()):
            expanded = expand(sql, int(time.time()) - span, int(time.time()), **chosen)
            with timed(waits, f"Grafana: {title}"):
                connection.execute(expanded).fetchall()


def until_shown(server: Server, waits: Waits) -> None:
    """From the commit of a post until it stands in the open page's list."""
    with chromium() as browser:
        page = browser.new_page()
        page.goto(server.address)
        page.wait_for_selector(".post")
        for number in range(20):
            time.sleep(0.07 * number)
            first = time.time() + 3 * HOUR  # later than the store's last post
            post = {"text": f"Marker {time.time_ns()}", "platform": "x", "created_at": first}
            server.http.post("/api/posts", json=post).raise_for_status()
            with timed(waits, "A stored post, until the page shows it"):
                page.get_by_text(post["text"]).wait_for()


def measure(db: str, texts: list[str]) -> Waits:
    waits: Waits = defaultdict(list)
    with Server("serve", "--db", db) as server, arriving(db, texts):
        page_views(server, waits)
        if db.startswith("postgres"):
            grafana_panels(db, waits)
        until_shown(server, waits)
    return waits


def report(title: str, waits: Waits) -> None:
    print(f"\n| {title} | Calls | Median, ms | 95th percentile | Slowest |\n" + "|---" * 5 + "|")
    for name, seconds in waits.items():
        figures = (f"{1000 * each:.0f}" for each in np.percentile(seconds, [50, 95, 100]))
        print(f"| {name} | {len(seconds)} | {' | '.join(figures)} |", flush=True)


def main(corpora: Path, scratch: Path) -> None:
    texts = real_texts(corpora)
    with Postgres() as postgres:
        for title, db, count in (
            ("SQLite, 500,000 posts", str(scratch / "large.db"), 500_000),
            ("Postgres, 5 million posts", postgres.database(), 5_000_000),
        ):
            fill(db, texts, count)
            report(title, measure(db, texts))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(folder))

"""The service's rate and latency, beside `analyze`. Usage: make bench-service CORPORA=folder"""

import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from benchmarks.chain import Chain, chain
from benchmarks.common import command, tweets, write_posts
from moodtide import Analyzer
from tests.services.broker import Broker
from tests.services.commands import Triton
from tests.services.postgres import Postgres

POSTS, UNSCORED_POSTS, LATENCY_SECONDS = 5000, 40_000, 40


def publish(link: Chain, file: Path) -> float:
    return command(
        "publish", file, "--kafka", link.broker.address, "--kafka-topic", link.topic
    ).seconds


def whole_chain(link: Chain, file: Path) -> float:
    """From the start of `publish` until the last post is stored."""
    started = time.perf_counter()
    publish(link, file)
    link.wait_until_stored(POSTS)
    return POSTS / (time.perf_counter() - started)


def latencies(link: Chain, texts: list[str], rate: float) -> list[float]:
    posts = [{"id": f"l{n}", "text": text} for n, text in enumerate(texts)]
    posts, sent = posts[: round(rate * LATENCY_SECONDS)], {}
    with ThreadPoolExecutor() as pool:
        pool.submit(link.feed, posts, rate, sent)
        arrived = link.arrivals(POSTS, len(posts), 0.05)
    return [arrived[id_] - due for id_, due in sent.items()]


def without_model(broker: Broker, postgres: Postgres, texts: list[str], scratch: Path) -> None:
    answers = scratch / "answers.jsonl"
    answers.write_text(
        "".join(each.model_dump_json() + "\n" for each in Analyzer().analyze(texts[:300]))
    )
    file = write_posts(scratch / "many.jsonl", [{"text": text} for text in texts])
    program = sys.executable, "-m", "benchmarks.no_model"
    options = {"program": program, "RECORDED_ANSWERS": str(answers)}
    with chain(broker, postgres, "--triton", "127.0.0.1:1", **options) as link:
        link.worker.stop()  # so that a backlog waits for it, and `publish` takes none of its time
        print(f"| `publish` alone | {len(texts) / publish(link, file):.0f} | |")
        link.worker.start()
        link.wait_until_stored(1)
        started = time.perf_counter()
        link.wait_until_stored(len(texts))
        rate = len(texts) / (time.perf_counter() - started)
        print(f"| One worker into Postgres, without the model's time | {rate:.0f} | |", flush=True)


def main(corpora: Path, scratch: Path) -> None:
    texts, more = tweets(corpora, "sentiment", POSTS), tweets(corpora, "emoji", UNSCORED_POSTS)
    file = write_posts(scratch / "posts.jsonl", [{"text": text} for text in texts])
    print("| What | Posts a second | Share of `analyze` |\n|---|---|---|")
    with Broker() as broker, Postgres(durable=True) as postgres:
        before = POSTS / command("analyze", file).seconds
        with Triton() as triton, chain(broker, postgres, "--triton", triton.address) as link:
            rates = {"`publish`, Kafka, a worker, Triton, Postgres": whole_chain(link, file)}
            half = max(rates.values()) / 2
            waits = np.percentile(latencies(link, more, half), [50, 99])
        with chain(broker, postgres) as link:
            rates["The same, with the models in the worker"] = whole_chain(link, file)
        alone = statistics.harmonic_mean([before, POSTS / command("analyze", file).seconds])
        for what, rate in {"`analyze`": alone, **rates}.items():
            print(f"| {what} | {rate:.0f} | {rate / alone:.0%} |", flush=True)
        without_model(broker, postgres, more, scratch)
    print(f"\nSent to stored at {half:.0f} a second: median {waits[0]:.2f} s, p99 {waits[1]:.2f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(folder))

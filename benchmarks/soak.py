"""A worker's and Triton's memory over 20 minutes of posts. Usage: make soak CORPORA=folder"""

import base64
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.chain import chain
from benchmarks.common import tweets
from tests.services.broker import Broker
from tests.services.commands import Triton
from tests.services.postgres import Postgres

MINUTES, RATE = 20, 35


def main(corpora: Path) -> None:
    """The posts are all different, and one in 100 has a full-size photo."""
    texts = tweets(corpora, "emoji", MINUTES * 60 * RATE)
    photos = [
        f"data:image/jpeg;base64,{base64.b64encode(path.read_bytes()).decode()}"
        for path in sorted((corpora / "full_size_images").iterdir())
    ]
    posts = (
        {"id": n, "text": text, "images": [] if n % 100 else [photos[n // 100 % len(photos)]]}
        for n, text in enumerate(texts)
    )
    print("| Minute | Posts handled | Worker, MB | Triton, MB |\n|---|---|---|---|")
    with (
        Broker() as broker,
        Postgres() as postgres,
        Triton() as triton,
        chain(broker, postgres, "--triton", triton.address) as link,
        ThreadPoolExecutor() as pool,
    ):
        feeding = pool.submit(link.feed, posts, RATE, {})
        for minute in range(1, MINUTES + 1):
            time.sleep(60)
            worker, server = (
                sum(process.memory_info().rss for process in each.family) / 1e6
                for each in (link.worker, triton)
            )
            done = link.worker.metric("moodtide_posts_total")
            print(f"| {minute} | {done:.0f} | {worker:.0f} | {server:.0f} |", flush=True)
        feeding.result()


if __name__ == "__main__":
    main(Path(sys.argv[1]))

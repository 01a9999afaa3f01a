"""Each interface on each kind of post. Usage: make bench-interfaces CORPORA=folder"""

import json
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.chain import chain
from benchmarks.common import command, tweets, with_photos, write_posts
from moodtide.inference.images import inline
from moodtide.training.corpora.sentiment import ewect
from tests.services.broker import Broker
from tests.services.commands import Server
from tests.services.postgres import Postgres

Posts = list[dict[str, object]]
IN_A_REQUEST = 128


def kinds(corpora: Path, scratch: Path) -> dict[str, Posts]:
    texts = tweets(corpora, "sentiment", 6000)
    return {
        "Tweets": [{"text": text} for text in texts[:2000]],
        "Posts of 40 tweets": [{"text": " ".join(texts[2000 + at :: 100])} for at in range(60)],
        "Weibo posts": [{"text": row.text} for row in ewect(corpora, "usual").test[:1400]],
        "Tweets with a photo": with_photos(corpora, texts[:800], scratch),
    }


def over_http(posts: Posts, scratch: Path) -> float:
    whole = [
        post
        | {"images": [inline((scratch / name).read_bytes()) for name in post.get("images", ())]}
        for post in posts
    ]
    bodies = [
        json.dumps(whole[at : at + IN_A_REQUEST]) for at in range(0, len(whole), IN_A_REQUEST)
    ]
    with Server("serve", "--db", scratch / "serve.db") as server:
        server.http.headers["Content-Type"] = "application/json"
        server.http.post("/api/analyze", json={"text": "Ready?"}).raise_for_status()
        started = time.perf_counter()
        for body in bodies:
            server.http.post("/api/analyze", content=body).raise_for_status()
        return time.perf_counter() - started


def seconds(posts: Posts, scratch: Path, broker: Broker, postgres: Postgres) -> Iterator[float]:
    file = write_posts(scratch / "posts.jsonl", posts)
    yield command("analyze", file).seconds
    yield command("run", file, "--db", Path(tempfile.mkdtemp(dir=scratch), "run.db")).seconds
    yield over_http(posts, scratch)
    with chain(broker, postgres) as link:
        kafka = "--kafka", broker.address, "--kafka-topic", link.topic
        started = time.perf_counter()
        command("publish", file, *kafka)
        link.wait_until_stored(len(posts))
        yield time.perf_counter() - started
    yield command("replay", *kafka, "--db", postgres.database()).seconds


def main(corpora: Path, scratch: Path) -> None:
    command("analyze", "--text", "A first start compiles the libraries")
    print(
        "| Posts a second | `analyze` | `run` | HTTP | A worker | `replay` |\n" + "|---" * 6 + "|"
    )
    with Broker() as broker, Postgres(durable=True) as postgres:
        for kind, posts in kinds(corpora, scratch).items():
            rates = (len(posts) / each for each in seconds(posts, scratch, broker, postgres))
            cells = " | ".join(f"{rate:.{int(rate < 10)}f}" for rate in rates)
            print(f"| {kind} ({len(posts):,}) | {cells} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(folder))

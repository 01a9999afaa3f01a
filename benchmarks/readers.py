"""Each reader's rate and memory, and the cost of dead links and of topics.

Usage: make bench-input CORPORA=folder
"""

import csv
import gzip
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import cycle, islice
from pathlib import Path

import pyarrow
import pyarrow.parquet
import xlsxwriter

from benchmarks.common import command, tweets, write_posts
from benchmarks.large_store import real_texts, topic_queries
from moodtide.store import Store, topics
from tests.services.images import image_host
from tests.stream import payloads

SMALL, LARGE = 100_000, 1_000_000
FILES = "a.xlsx", "a.parquet", "a.json", "a.jsonl.gz", "a.txt", "a.csv"
PAYLOADS = "x.jsonl", "twitter.jsonl", "mastodon.jsonl", "bluesky.jsonl", "weibo.jsonl"
HEADER = "tweet_id", "date", "user", "text"
# In a process of its own, through the command line's own source.
READ = """
import re, sys, time
from moodtide.cli.source import Reading, Source
from moodtide.schemas.post import Post
started, batches = time.perf_counter(), Source(sys.argv[1], Reading()).batches(progress=False)
count = sum(isinstance(entry.event, Post) for batch in batches for entry in batch)
peak = re.findall(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[0]
print(count, time.perf_counter() - started, peak)
"""


def rows(texts: list[str], count: int) -> Iterator[tuple[str, datetime, str, str]]:
    for n, text in enumerate(islice(cycle(texts), count)):
        time = datetime.fromtimestamp(payloads.SEEN + 60 * n, UTC).replace(tzinfo=None)
        yield str(10**18 + n), time, f"u{n % 9999}", f"{text} {n}"


def as_json(name: str, id_: str, time: datetime, user: str, text: str) -> object:
    if name.startswith("x."):
        post = {"id": id_, "text": text, "created_at": f"{time:%FT%T}.000Z", "author_id": "5"}
        return {"data": post, "includes": {"users": [{"id": "5", "username": user}]}}
    return {
        "twitter": lambda: {
            "id_str": id_,
            "full_text": text,
            "user": {"screen_name": user},
            "created_at": f"{time:%a %b %d %T +0000 %Y}",
        },
        "mastodon": lambda: payloads.streamed("update", payloads.status(id_, f"<p>{text}</p>")),
        "bluesky": lambda: payloads.jetstream(int(id_) % 10**7, text=text),
        "weibo": lambda: {
            "id": id_,
            "text": text,
            "screen_name": user,
            "full_created_at": str(time),
        },
    }.get(name.partition(".")[0], lambda: {"created_at": str(time), "author": user, "text": text})()


def write(path: Path, table: Iterator[tuple[str, datetime, str, str]]) -> None:
    if path.suffix == ".xlsx":
        options = {
            "strings_to_formulas": False,
            "strings_to_urls": False,
            "default_date_format": "d/m/yy",
        }
        with xlsxwriter.Workbook(path, options) as book:
            sheet = book.add_worksheet()
            for number, row in enumerate([HEADER, *table]):
                sheet.write_row(number, 0, row)
    elif path.suffix == ".parquet":
        columns = dict(zip(HEADER, zip(*table, strict=True), strict=True))
        pyarrow.parquet.write_table(pyarrow.table(columns), path)
    else:
        with gzip.open(path, "wt", 1) if path.suffix == ".gz" else path.open("w") as file:
            if path.suffix == ".csv":
                cells = ((id_, f"{time:%d/%m/%Y %H:%M}", *rest) for id_, time, *rest in table)
                csv.writer(file, delimiter=";").writerows([HEADER, *cells])
            elif path.suffix == ".txt":
                file.writelines(" ".join(row[-1].split()) + "\n" for row in table)
            elif path.suffix == ".json":
                json.dump([as_json(path.name, *row) for row in table], file)
            else:
                file.writelines(json.dumps(as_json(path.name, *row)) + "\n" for row in table)


def read(texts: list[str], file: Path, count: int) -> tuple[float, int]:
    """Posts a second, and peak megabytes."""
    write(file, rows(texts, count))
    found, seconds, peak = subprocess.check_output([sys.executable, "-c", READ, file]).split()
    assert int(found) == count
    return count / float(seconds), int(peak) // 1000


def readers(texts: list[str], scratch: Path) -> None:
    print("| Reader | Posts a second | MB at 100,000 | At a million |\n|---|---|---|---|")
    for name in *FILES, *PAYLOADS:
        rate, peak = read(texts, scratch / name, SMALL)
        large = read(texts, scratch / name, LARGE)[1] if name in FILES else ""
        print(f"| {name} | {rate:,.0f} | {peak} | {large} |", flush=True)


def dead_links(corpora: Path, scratch: Path) -> None:
    """Every post has a full-size photo, and no link comes twice."""
    photos = {
        f"/{path.name}": path.read_bytes() for path in (corpora / "full_size_images").iterdir()
    }
    seconds = {}
    with image_host(photos) as host:
        for hanging in False, True:
            posts = [
                {
                    "text": text,
                    "images": [f"{host.url}{'/hang' if hanging and n % 10 == 0 else path}?{n}"],
                }
                for (n, text), path in zip(
                    enumerate(tweets(corpora, "sentiment", 3000)), cycle(photos)
                )
            ]
            file, db = write_posts(scratch / "links.jsonl", posts), scratch / f"{hanging}.db"
            seconds[hanging] = command(
                "run", file, "--db", db, "--image-network", "127.0.0.1"
            ).seconds
    print(f"\n`run` with linked photos: {3000 / seconds[False]:.0f} posts a second.")
    print(f"With one link in ten hanging, it keeps {seconds[False] / seconds[True]:.0%} of that.")


def many_topics(texts: list[str], scratch: Path) -> None:
    """Without, with, with and without, to even out drift."""
    file, seconds = (
        write_posts(scratch / "t.jsonl", [{"text": t} for t in texts[:3000]]),
        [0.0, 0.0],
    )
    for number, saved in enumerate([0, 1, 1, 0]):
        with Store(db := str(scratch / f"topics{number}.db")) as store:
            for name, query in topic_queries(texts).items() if saved else ():
                topics.add(store.engine, name, query)
        seconds[saved] += command("run", file, "--db", db).seconds
    print(f"\n200 topics make `run` take {seconds[1] / seconds[0] - 1:.1%} longer.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        posts = real_texts(Path(sys.argv[1]))
        many_topics(posts, Path(folder))
        dead_links(Path(sys.argv[1]), Path(folder))
        readers(posts, Path(folder))

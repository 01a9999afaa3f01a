"""Real posts to measure on, and a timed command."""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import psutil
from PIL import Image

from moodtide.training.corpora.example import lines
from tests.services.process import MOODTIDE


@dataclass
class Timing:
    seconds: float
    first_output: float
    megabytes: float


def tweets(corpora: Path, task: str, count: int) -> list[str]:
    """Distinct ones, from a TweetEval test split."""
    texts = lines(corpora / "tweeteval" / task / "test_text.txt")
    return random.Random(0).sample(sorted(set(texts)), count)


def with_photos(corpora: Path, texts: list[str], folder: Path) -> list[dict[str, object]]:
    """Each photo is cropped a little differently, so that no two posts share one."""
    photos = sorted((corpora / "full_size_images").iterdir())
    for at in range(len(texts)):
        with Image.open(photos[at % len(photos)]) as photo:
            cropped = photo.crop((at // len(photos), 0, *photo.size))
            cropped.save(folder / f"{at}.jpg", quality=85, progressive="progressive" in photo.info)
    return [{"text": text, "images": [f"{at}.jpg"]} for at, text in enumerate(texts)]


def write_posts(path: Path, posts: list[dict[str, object]]) -> Path:
    path.write_text("".join(json.dumps(post) + "\n" for post in posts))
    return path


def command(*arguments: object) -> Timing:
    """The whole command, start-up included."""
    started, first, peak = time.perf_counter(), 0.0, 0
    with tempfile.TemporaryFile() as out:
        process = psutil.Popen(
            [*MOODTIDE, *map(str, arguments)],
            stdout=out,
            env=os.environ
            | {"PYTHONDONTWRITEBYTECODE": ""},  # or each start compiles every library
            stderr=subprocess.DEVNULL,
        )
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            first = first or (out.tell() and time.perf_counter() - started)
            time.sleep(0.02)
    if process.returncode:
        sys.exit(f"moodtide {arguments[0]} failed")
    return Timing(time.perf_counter() - started, first, peak / 1e6)

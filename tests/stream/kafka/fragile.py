"""`moodtide`, with an engine that dies on the word CRASH and raises on the word RAISE."""

import os

from moodtide.cli import main
from moodtide.inference.engine import LocalEngine

score = LocalEngine.score


def fragile(engine, posts):
    for post in posts:
        if "CRASH" in post.text:
            os._exit(139)
        if "RAISE" in post.text:
            raise RuntimeError("no kernel for this")
    return score(engine, posts)


LocalEngine.score = fragile  # the worker's child processes import this file too
if __name__ == "__main__":
    main()

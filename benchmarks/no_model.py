"""`moodtide`, with Triton's time taken out: a post is still prepared, packed and decoded."""

import os
from itertools import cycle, islice
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from moodtide.cli import main
from moodtide.inference.triton.client import TritonEngine

answers = cycle(Path(os.environ["RECORDED_ANSWERS"]).read_bytes().splitlines())


def recorded(engine, request, seconds):
    rows = np.array([[each] for each in islice(answers, request.shape()[0])], object)
    return SimpleNamespace(as_numpy=lambda name: rows)


TritonEngine._call = recorded  # the worker's child processes import this file too
if __name__ == "__main__":
    main()

"""Text to JSON on a GPU, beside the peer, both in fp16. Usage: make bench-gpu CORPORA=folder"""

import sys
import time
from pathlib import Path

import onnxruntime

from benchmarks.common import tweets
from benchmarks.peer import Peer
from moodtide import Analyzer
from moodtide.inference.engine import LocalEngine


def compare(texts: list[str], gpu: int | None) -> None:
    analyzer, trial = Analyzer(), texts[: len(texts) // 10]
    analyzer.engine = engine = LocalEngine(analyzer.bundle, gpu, half=True)
    if gpu is not None and engine.graphs.provider != "CUDAExecutionProvider":
        sys.exit("ONNX Runtime cannot use a GPU here.")
    peer, texts = Peer(trial, engine.graphs.provider), texts[len(trial) :]
    analyzer.analyze(trial)
    started = time.perf_counter()
    lines = [result.model_dump_json() for result in analyzer.analyze(texts)]
    ours, theirs = len(lines) / (time.perf_counter() - started), peer.rate(texts)
    print(f"{ours:.0f} posts a second, and the peer {theirs:.0f}: {ours / theirs:.1f} times.")


if __name__ == "__main__":
    onnxruntime.preload_dlls()
    compare(tweets(Path(sys.argv[1]), "sentiment", 12_000), gpu=0)

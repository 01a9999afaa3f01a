"""What Moodtide is timed beside: one large model a task, tuned and untuned.

Speed does not depend on what a model has learnt, so plain roberta-base stands in for the
sentiment, irony, emoji and aspect models.
"""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import timm
import torch
from tokenizers import Tokenizer
from transformers import AutoModel, pipeline

from moodtide.inference.analyzer import cores
from moodtide.inference.graphs import SLOWER_FUSED
from moodtide.inference.half import in_half_precision
from moodtide.training import onnx_files
from moodtide.training.fixed_ranges import with_fixed_ranges
from moodtide.training.networks.backbones import TextEncoder

NAME = "FacebookAI/roberta-base"
GRAPH = Path(__file__).parents[1] / "build/peer.onnx"
PASSES = 4
CORES = cores()


def session(graph: Path | bytes, threads: int = 1, **more: object) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    return onnxruntime.InferenceSession(graph, options, **more)


def seconds(work: Callable[..., object], inputs: Sequence[object], workers: int = CORES) -> float:
    started = time.perf_counter()
    with ThreadPoolExecutor(workers) as pool:
        list(pool.map(work, inputs))
    return time.perf_counter() - started


class Peer:
    """Four RoBERTa-base passes, exported and fused as Moodtide's encoder is, with no heads."""

    def __init__(self, trial: list[str], fp16_on: str | None = None) -> None:
        """Tries batch sizes and ways to use the cores, and keeps the fastest set-up."""
        self.tokenizer = Tokenizer.from_pretrained(NAME)
        if not GRAPH.exists():
            GRAPH.parent.mkdir(exist_ok=True)
            model = AutoModel.from_pretrained(NAME, add_pooling_layer=False)
            posts = [each.ids for each in self.tokenizer.encode_batch(trial[:32])]
            onnx.save(with_fixed_ranges(onnx_files.in_int8(TextEncoder(model)), posts), GRAPH)
        if fp16_on:
            half = session(in_half_precision(GRAPH), providers=[fp16_on])
            setups = [(half, workers, batch) for workers in (1, 2) for batch in (64, 256)]
        else:
            unfused = partial(session, GRAPH, disabled_optimizers=SLOWER_FUSED)
            ways = (unfused(CORES), 1), (unfused(1), CORES)
            setups = [(*way, batch) for way in ways for batch in (1, 4, 16)]
        for loaded, workers, batch in setups:
            self._rate(trial[:batch], 1, loaded, workers, batch)
        self.setup = max(setups, key=lambda setup: self._rate(trial, 1, *setup))

    def rate(self, texts: list[str]) -> float:
        return self._rate(texts, PASSES, *self.setup)

    def _rate(
        self,
        texts: list[str],
        passes: int,
        loaded: onnxruntime.InferenceSession,
        workers: int,
        size: int,
    ) -> float:
        def run(batch: list[list[int]]) -> None:
            ids = np.array([row + [1] * (len(batch[-1]) - len(row)) for row in batch])
            loaded.run(None, {"ids": ids, "mask": (ids != 1).astype(np.float32)})

        rows = sorted((each.ids[:512] for each in self.tokenizer.encode_batch(texts)), key=len)
        batches = [rows[at : at + size] for at in range(0, len(rows), size)]
        return len(texts) / seconds(run, batches * passes, workers)


def resnet_rate(images: int) -> float:
    """ResNet-50 in ONNX Runtime, on pixels that are already decoded."""
    pixels = torch.rand(1, 3, 224, 224)
    graph = onnx_files.trace(timm.create_model("resnet50").eval(), {"pixels": pixels})
    run = partial(session(graph.SerializeToString()).run, None)
    run({"pixels": pixels.numpy()})
    return images / seconds(run, [{"pixels": pixels.numpy()}] * images)


def pipelines_rate(texts: list[str]) -> float:
    """Four transformers pipelines, with their defaults."""
    classify = pipeline("text-classification", NAME, device="cpu")
    classify(texts[:2])
    return len(texts) / seconds(classify, [texts] * PASSES, 1)

"""The two models that run inside Triton's Python backend."""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import triton_python_backend_utils as triton

from moodtide.inference.bundle import Bundle
from moodtide.inference.chunks import chunks
from moodtide.inference.engine import LocalEngine, posts_per_call
from moodtide.inference.graphs import Logits
from moodtide.inference.images import inline
from moodtide.inference.pictures import Pictures
from moodtide.inference.prepare import Prepared, Preparer
from moodtide.inference.triton import wire
from moodtide.schemas.errors import BundleError
from moodtide.schemas.post import BadRecord, to_record

_OPTIONAL = "images", "targets"
_ALWAYS = {"id", "status", "lang", "model_version", "notes"}
Scored = tuple[Prepared, Logits | None]


class Prepare:
    """Does for a plain client what a worker does for itself."""

    def initialize(self, args: dict[str, str]) -> None:
        self._bundle = _bundle(args)
        self._prepare = Preparer(self._bundle, Pictures())

    def execute(self, requests: list[Any]) -> list[Any]:
        return list(map(self._answer, requests))

    def _answer(self, request: Any) -> Any:
        texts = _rows(request, "text")
        images, targets = (_rows(request, name) or [[]] * len(texts) for name in _OPTIONAL)
        packed = []
        for row, ((text,), files, terms) in enumerate(zip(texts, images, targets, strict=True)):
            post = to_record(
                {
                    "text": text.decode(errors="replace"),
                    "images": [inline(file) for file in files if file],
                    "targets": [term.decode(errors="replace") for term in terms if term],
                }
            )
            if isinstance(post, BadRecord):
                return _refusal(f"row {row}: {post.reason}", triton.TritonError.INVALID_ARG)
            packed.append(wire.pack(self._prepare(post), self._bundle.fingerprint))
        return triton.InferenceResponse([_column("prepared", packed)])


class Networks:
    """The encoders, once for each post, and all five models on top."""

    def initialize(self, args: dict[str, str]) -> None:
        bundle = _bundle(args)
        self._fingerprint = bundle.fingerprint
        self._on_gpu = args["model_instance_kind"] == "GPU"
        threads = int(json.loads(args["model_config"])["parameters"]["threads"]["string_value"])
        self._threads, self._pool = threads, ThreadPoolExecutor(threads)
        if self._on_gpu:
            gpu = int(args["model_instance_device_id"])
            onnxruntime.preload_dlls()
            self._engine, device = LocalEngine(bundle, gpu, half=True), f"GPU {gpu} in fp16"
            if self._engine.graphs.provider != "CUDAExecutionProvider":
                raise BundleError("ONNX Runtime cannot use the GPU. For the CPU: --device cpu")
        else:
            self._engine, device = LocalEngine(bundle), f"the CPU in int8, {threads} at a time"
        triton.Logger.log_warn(f"Moodtide runs bundle {bundle.manifest.version} on {device}")

    def execute(self, requests: list[Any]) -> list[Any]:
        try:
            given = [_rows(request, "prepared") for request in requests]
            posts = [wire.unpack(data, self._fingerprint) for (data,) in chain(*given)]
            step = posts_per_call(self._engine, len(posts), self._threads)
            calls = [posts] if self._on_gpu else chunks(posts, lambda _: 1, step)
            scored = zip(posts, chain(*self._pool.map(self._engine.logits, calls)), strict=True)
            return [
                self._answer(request, list(islice(scored, len(rows))))
                for request, rows in zip(requests, given, strict=True)
            ]
        except Exception as error:
            if len(requests) > 1:  # a request must not fail for what it was batched with
                return [self.execute([request])[0] for request in requests]
            return [_refusal(f"{type(error).__name__}: {error}", triton.TritonError.INTERNAL)]

    def _answer(self, request: Any, scored: list[Scored]) -> Any:
        return triton.InferenceResponse(
            [
                _column(name, [self._output(name, *each).encode() for each in scored])
                for name in request.requested_output_names()
            ]
        )

    def _output(self, name: str, post: Prepared, logits: Logits | None) -> str:
        result = self._engine.analysis(post, logits)
        if name == "analysis":
            return result.model_dump_json()
        # An analysis merges these two models' sentiment. Called by name, each gives its own.
        if logits and name == "cae_emo":
            own = Logits([replace(each, text=each.text_and_emoji) for each in logits.windows], None)
            readable = post.has_words or post.has_emoji
            result.sentiment = self._engine.sentiment(post, own) if readable else None
        if logits and name == "tai_cnn":
            own = replace(
                logits, windows=[replace(each, text_and_emoji=each.text) for each in logits.windows]
            )
            readable = post.has_words or bool(post.images)
            result.sentiment = (
                self._engine.sentiment(replace(post, emoji=[], glyphs=[]), own)
                if readable
                else None
            )
        return result.model_dump_json(include=_ALWAYS | wire.PAPERS[name])


def _bundle(args: dict[str, str]) -> Bundle:
    return Bundle(Path(args["model_repository"], args["model_version"], "bundle"))


def _rows(request: Any, name: str) -> list[list[bytes]]:
    tensor = triton.get_input_tensor_by_name(request, name)
    return [] if tensor is None else list(map(list, tensor.as_numpy()))


def _column(name: str, values: list[bytes]) -> Any:
    return triton.Tensor(name, np.array([[value] for value in values], object))


def _refusal(message: str, code: object) -> Any:
    return triton.InferenceResponse(error=triton.TritonError(message, code))

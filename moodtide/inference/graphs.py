"""Runs a bundle's graphs on ONNX Runtime, in this process or inside Triton."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, groupby
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from moodtide.inference.bundle import GRAPHS, Bundle, Floats
from moodtide.inference.chunks import chunks
from moodtide.inference.images import Pixels
from moodtide.inference.memo import Memo, digest
from moodtide.inference.prepare import Prepared
from moodtide.schemas.errors import BundleError

SLOWER_FUSED = ["SkipLayerNormFusion"]  # on a CPU, the encoder is 8% faster with the steps apart
_ENCODERS = "text_encoder", "image_backbone"
_HALF_BATCH = 64
_TOKENS_A_BATCH, _TOKENS_IN_A_ROW = 512, 2048
_IMAGES_KEPT, _WINDOWS_KEPT = 64, 2048  # about 12 MB each


@dataclass(frozen=True, slots=True)
class WindowLogits:
    spans: Floats  # tokens, width, kind
    polarity: Floats  # tokens, 3
    text: Floats  # 3, from TCNN
    text_and_emoji: Floats  # 3, from CAE-Emo
    emoji_alone: Floats  # 3
    sarcasm: Floats  # 1
    emoji: Floats  # labels
    emotions: Floats  # 11
    related: Floats  # 1, from ReBERT's gate: whether the images bear on these words


@dataclass(frozen=True, slots=True)
class Logits:
    windows: list[WindowLogits]
    image: Floats | None  # 3, from ICNN


@dataclass(frozen=True, slots=True, eq=False)
class _Row:
    ids: list[int]
    emoji: Floats
    regions: Floats | None  # 1, R, width

    def __len__(self) -> int:
        return len(self.ids)


class Graphs:
    """Safe to call from many threads, and each call keeps to its own.

    In int8, only windows of one length share a batch. With no padding, a post's result is the same
    to the last bit, whatever its neighbours. fp16, for a GPU, runs in padded batches.
    """

    def __init__(self, bundle: Bundle, gpu: int | None = None, half: bool = False) -> None:
        self._calibration, self._emoji = bundle.manifest.calibration, bundle.emoji
        self._half, self._fixed_ranges = half, bundle.manifest.fixed_ranges
        self._images: Memo[Pixels, Floats] = Memo(_IMAGES_KEPT, digest)
        self._windows: Memo[_Row, WindowLogits] = Memo(_WINDOWS_KEPT, self._window_key)
        try:
            self._sessions = {name: self._load(bundle, name, gpu) for name in GRAPHS}
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise BundleError(f"{bundle.folder} has a missing or damaged graph: {error}") from error
        self.provider: str = self._sessions["text_encoder"].get_providers()[0]
        self._image_width = self._sessions["mirm"].get_inputs()[-1].shape[1]

    def _load(self, bundle: Bundle, name: str, gpu: int | None) -> onnxruntime.InferenceSession:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False  # it keeps a plan for every input length that it meets
        graph: object = bundle.graph(name)
        if self._half and name in _ENCODERS:
            from moodtide.inference.half import in_half_precision  # it needs the onnx package

            graph = in_half_precision(bundle.graph(name))
        if gpu is None:
            return onnxruntime.InferenceSession(
                graph, options, ["CPUExecutionProvider"], disabled_optimizers=SLOWER_FUSED
            )
        cuda = {"device_id": gpu, "cudnn_conv_algo_search": "HEURISTIC"}  # shapes keep changing
        return onnxruntime.InferenceSession(graph, options, [("CUDAExecutionProvider", cuda)])

    def run(self, posts: Sequence[Prepared]) -> list[Logits]:
        images = [image for post in posts for image in post.images]
        regions = iter(self._images.each(images, self._regions))
        rows, moods = [], []
        for post in posts:
            # Several images are one set of regions, which each model's attention chooses among.
            own = np.vstack([next(regions) for _ in post.images])[None] if post.images else None
            moods.append(None if own is None else self._run("icnn", own)[0][0])
            emoji = self._emoji.vector(post.emoji, post.glyphs)
            rows += [_Row(window.ids, emoji, own) for window in post.windows]
        in_order = iter(self._windows.each(rows, self._read_all))
        return [
            Logits([next(in_order) for _ in post.windows], mood)
            for post, mood in zip(posts, moods, strict=True)
        ]

    def _window_key(self, row: _Row) -> Hashable:
        fitted = self._calibration  # which training changes as it goes
        weights = fitted.sarcasm_image_weight, fitted.aspect_image_weight
        matters = any(weights) or fitted.related_image_sentiment
        seen = (digest(row.regions), weights) if row.regions is not None and matters else None
        return tuple(row.ids), row.emoji.tobytes(), seen

    def _regions(self, images: list[Pixels]) -> list[Floats]:
        regions: list[Floats] = []
        for batch in chunks(images, lambda _: 1, _HALF_BATCH if self._half else 1):
            regions.extend(self._run("image_backbone", np.stack(batch))[0])
        return regions

    def _read_all(self, rows: list[_Row]) -> list[WindowLogits]:
        read: dict[_Row, WindowLogits] = {}
        batches = self._batches(sorted(rows, key=len))
        for some in chunks(batches, lambda batch: sum(map(len, batch)), _TOKENS_IN_A_ROW):
            read.update(self._read(some))
        return [read[row] for row in rows]

    def _batches(self, rows: list[_Row]) -> Iterator[list[_Row]]:
        if self._half:
            return chunks(rows, lambda _: 1, _HALF_BATCH)
        most = _TOKENS_A_BATCH if self._fixed_ranges else 1
        return (batch for _, alike in groupby(rows, len) for batch in chunks(alike, len, most))

    def _read(self, batches: list[list[_Row]]) -> Iterator[tuple[_Row, WindowLogits]]:
        """Graph by graph, so that each finds its weights still in the cache."""
        feeds = list(map(self._encode, batches))
        answers = [
            [self._run(graph, *(feed[name] for name in GRAPHS[graph])) for feed in feeds]
            for graph in ("rebert", "tcnn", "cae_emo", "mirm", "eifep")
        ]
        for batch, feed, by_token, *by_post in zip(batches, feeds, *answers, strict=True):
            for at, row in enumerate(batch):
                # Copies, since they are kept, and a view would hold ONNX Runtime's buffer.
                tokens = [of[at, : len(row)].copy() for of in by_token]
                whole = [np.array(of[at], ndmin=1) for of in chain(*by_post, [feed["related"]])]
                yield row, WindowLogits(*tokens, *whole)

    def _encode(self, rows: list[_Row]) -> dict[str, Floats]:
        """The encoder's states, and what the emoji and images add to them."""
        shape = len(rows), max(map(len, rows))
        ids, mask = np.zeros(shape, np.int64), np.zeros(shape, np.float32)
        for at, row in enumerate(rows):
            ids[at, : len(row)], mask[at, : len(row)] = row.ids, 1
        (states,) = self._run("text_encoder", ids, mask)
        emoji, visual = np.array([row.emoji for row in rows]), np.zeros_like(states)
        image = np.zeros((len(rows), self._image_width), np.float32)
        related, fitted = np.zeros(len(rows), np.float32), self._calibration
        for at, row in enumerate(rows):
            if row.regions is None:
                continue
            if fitted.sarcasm_image_weight:
                image[at] = self._run("mirm_image", row.regions)[0] * fitted.sarcasm_image_weight
            if fitted.aspect_image_weight or fitted.related_image_sentiment:
                own = states[at : at + 1], mask[at : at + 1], row.regions
                added, related[at : at + 1] = self._run("rebert_image", *own)
                visual[at] = added * fitted.aspect_image_weight
        seen = {"image": image, "visual": visual, "related": related}
        return {"states": states, "mask": mask, "emoji": emoji, **seen}

    def _run(self, graph: str, *inputs: NDArray[Any]) -> list[Floats]:
        feed = dict(zip(GRAPHS[graph], inputs, strict=True))
        outputs: list[Floats] = self._sessions[graph].run(None, feed)
        return outputs

"""Runs a bundle's graphs in this process, on ONNX Runtime."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from moodtide.inference.bundle import GRAPHS, Bundle, Floats
from moodtide.inference.images import Pixels
from moodtide.schemas.errors import BundleError

_SLOWER_FUSED = ["SkipLayerNormFusion"]  # the encoder is 8% faster with the two steps apart


@dataclass(frozen=True, slots=True)
class WindowLogits:
    text: Floats  # 3, from TCNN
    text_and_emoji: Floats  # 3, from CAE-Emo
    emoji_alone: Floats  # 3
    sarcasm: Floats  # 1
    emoji: Floats  # labels
    emotions: Floats  # 11
    spans: Floats  # tokens, width, kind
    polarity: Floats  # tokens, 3


@dataclass(frozen=True, slots=True)
class Logits:
    windows: list[WindowLogits]
    image: Floats | None  # 3, from ICNN


class Engine:
    """Safe to call from many threads, and each call keeps to its own.

    A call takes one post because int8 activations are scaled over all that a call holds: in a
    batch, a post's result would depend on its neighbours.
    """

    def __init__(self, bundle: Bundle) -> None:
        self._manifest = bundle.manifest
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False  # it keeps a plan for every input length that it meets
        try:
            self._sessions = {
                name: onnxruntime.InferenceSession(
                    bundle.graph(name),
                    options,
                    ["CPUExecutionProvider"],
                    disabled_optimizers=_SLOWER_FUSED,
                )
                for name in GRAPHS
            }
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise BundleError(f"{bundle.folder} has a missing or damaged graph: {error}") from error
        self._no_image = np.zeros((1, self._sessions["mirm"].get_inputs()[-1].shape[1]), np.float32)

    def run(self, windows: list[list[int]], emoji: Floats, images: list[Pixels]) -> Logits:
        weights = self._manifest.calibration
        emoji, image, mood, regions = emoji[None], self._no_image, None, None
        if images:
            # Several images are one set of regions, which each model's attention chooses among.
            regions = np.hstack([self._run("image_backbone", each[None])[0] for each in images])
            mood = self._run("icnn", regions)[0][0]
            image = self._run("mirm_image", regions)[0] * weights.sarcasm_image_weight
        results = []
        for ids in windows:
            (states,) = self._run("text_encoder", np.array([ids], np.int64))
            mask, visual = np.ones(states.shape[:2], np.float32), np.zeros_like(states)
            if regions is not None:
                visual = (
                    self._run("rebert_image", states, mask, regions)[0]
                    * weights.aspect_image_weight
                )
            outputs = (
                *self._run("tcnn", states, mask),
                *self._run("cae_emo", states, mask, emoji),
                self._run("mirm", states, mask, emoji, image)[0][:, None],
                *self._run("eifep", states, mask, emoji),
                *self._run("rebert", states, mask, emoji, visual),
            )
            results.append(WindowLogits(*(output[0] for output in outputs)))
        return Logits(results, mood)

    def _run(self, graph: str, *inputs: NDArray[Any]) -> list[Floats]:
        feed = dict(zip(GRAPHS[graph], inputs, strict=True))
        outputs: list[Floats] = self._sessions[graph].run(None, feed)
        return outputs

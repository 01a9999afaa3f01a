"""The tuned peer: four RoBERTa-base passes in int8 ONNX Runtime, as fast as we can make them.

Speed does not depend on what a model has learnt, so plain roberta-base stands in for the
sentiment, irony, emoji and aspect models, and their small heads are left out.
"""

import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

from moodtide.inference.analyzer import cores

NAME = "FacebookAI/roberta-base"
PASSES = 4
CORES = cores()


def build(path: Path) -> None:
    import torch
    from onnxruntime.quantization import QuantType, quantize_dynamic
    from onnxruntime.transformers.optimizer import optimize_model
    from transformers import AutoModel

    from moodtide.training.networks.backbones import TextEncoder

    model = AutoModel.from_pretrained(NAME, add_pooling_layer=False, attn_implementation="eager")
    ids, plain = torch.full((2, 9), 5), path.with_suffix(".fp32.onnx")
    torch.onnx.export(
        TextEncoder(model).eval(),
        (ids, torch.tensor([[1] * 9, [1] * 8 + [0]])),
        plain,
        input_names=["ids", "mask"],
        dynamic_axes={name: {0: "posts", 1: "tokens"} for name in ("ids", "mask")},
        opset_version=17,
        dynamo=False,
    )
    fused = optimize_model(str(plain), "bert", num_heads=12, hidden_size=768, opt_level=0)
    print(
        "Fused in the peer:",
        {op: n for op, n in fused.get_fused_operator_statistics().items() if n},
    )
    fused.model.opset_import.add(domain="com.microsoft", version=1)
    fused.save_model_to_file(str(plain))
    quantize_dynamic(
        plain, path, weight_type=QuantType.QInt8, extra_options={"DefaultTensorType": 1}
    )
    plain.unlink()


class Peer:
    def __init__(self, path: Path, trial: list[str]) -> None:
        """Tries threads within a call against calls side by side, and keeps the fastest set-up."""
        if not path.exists():
            build(path)
        self.tokenizer = Tokenizer.from_pretrained(NAME)
        setups = []
        for inner, outer in (CORES, 1), (1, CORES):
            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads = inner
            session = onnxruntime.InferenceSession(path, options)
            self._rate(trial[:8], 1, session, outer, 4)
            setups += [(session, outer, batch) for batch in (1, 4, 16)]
        self.setup = max(setups, key=lambda setup: self._rate(trial, 1, *setup))

    def rate(self, texts: list[str]) -> float:
        return self._rate(texts, PASSES, *self.setup)

    def _rate(
        self,
        texts: list[str],
        passes: int,
        session: onnxruntime.InferenceSession,
        workers: int,
        size: int,
    ) -> float:
        def run(batch: list[list[int]]) -> None:
            ids = np.array([row + [1] * (len(batch[-1]) - len(row)) for row in batch])
            session.run(None, {"ids": ids, "mask": (ids != 1).astype(np.int64)})

        started = time.perf_counter()
        rows = sorted((each.ids[:512] for each in self.tokenizer.encode_batch(texts)), key=len)
        with ThreadPoolExecutor(workers) as pool:
            list(pool.map(run, [rows[at : at + size] for at in range(0, len(rows), size)] * passes))
        return len(texts) / (time.perf_counter() - started)

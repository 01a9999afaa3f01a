"""The int8 matrix work that this CPU can do, and that the encoder needs. Both are in operations."""

from functools import partial

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from benchmarks.peer import CORES, seconds, session
from moodtide import Analyzer, Post

_SIDES = 256, 512, 1024


def peak_rate() -> float:
    """The fastest of some square products, on every core."""
    return max(_rate(side) for side in _SIDES for _ in range(3))


def _rate(side: int) -> float:
    graph = helper.make_graph(
        [helper.make_node("MatMulInteger", ["x", "w"], ["y"])],
        "product",
        [helper.make_tensor_value_info("x", TensorProto.UINT8, [side, side])],
        [helper.make_tensor_value_info("y", TensorProto.INT32, [side, side])],
        [numpy_helper.from_array(np.ones((side, side), np.int8), "w")],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 20)], ir_version=9)
    run = partial(session(model.SerializeToString()).run, None)
    feeds = [{"x": np.ones((side, side), np.uint8)}] * (CORES * 2**34 // side**3)
    return 2 * side**3 * len(feeds) / seconds(run, feeds)


def work_per_post(analyzer: Analyzer, texts: list[str]) -> float:
    graph = onnx.load(analyzer.bundle.graph("text_encoder")).graph
    used = {node.input[1] for node in graph.node if node.op_type.startswith("MatMulInteger")}
    weights = sum(np.prod(each.dims) for each in graph.initializer if each.name in used)
    windows = (window for text in texts for window in analyzer.prepare(Post(text=text)).windows)
    return 2 * weights * sum(len(window.ids) for window in windows) / len(texts)

"""Gives the encoder's int8 activations fixed ranges, so that posts can share a batch.

The quantiser's own graph measures each range anew over all that it is given, and a post's result
would then depend on its neighbours.
"""

from collections.abc import Sequence

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper
from onnxruntime.transformers.onnx_model import OnnxModel

_UNCLIPPED = 0.97  # of the posts; a wider range is coarser for all of them


def with_fixed_ranges(dynamic: onnx.ModelProto, posts: Sequence[list[int]]) -> onnx.ModelProto:
    """`posts` are token ids, of the kinds of post that it will read."""
    model = OnnxModel(dynamic)
    quantisers = model.get_nodes_by_op_type("DynamicQuantizeLinear")
    for node, (low, high) in zip(quantisers, _ranges(dynamic, quantisers, posts), strict=True):
        steps, scale, zero = node.output
        step = np.float32(max(high - low, 1e-8) / 255)
        model.add_initializer(numpy_helper.from_array(np.array(step), scale))
        model.add_initializer(numpy_helper.from_array(np.array(round(-low / step), np.uint8), zero))
        node.CopyFrom(helper.make_node("QuantizeLinear", [node.input[0], scale, zero], [steps]))
    # ONNX Runtime fuses these four steps itself only while the scale is not a constant.
    makers, users = model.output_name_to_node(), model.input_name_to_nodes()
    for product in model.get_nodes_by_op_type("MatMulInteger"):
        (cast,) = users[product.output[0]]
        (scaled,) = users[cast.output[0]]
        (biased,) = users[scaled.output[0]]
        (bias,) = set(biased.input) - set(scaled.output)
        inputs = [*product.input[:2], *makers[scaled.input[1]].input, *product.input[2:], bias]
        biased.CopyFrom(
            helper.make_node("MatMulIntegerToFloat", inputs, biased.output, domain="com.microsoft")
        )
    model.prune_graph()
    return dynamic


def _ranges(
    model: onnx.ModelProto, quantisers: list[onnx.NodeProto], posts: Sequence[list[int]]
) -> list[tuple[float, float]]:
    watched = onnx.ModelProto()
    watched.CopyFrom(model)
    names = [node.input[0] for node in quantisers]
    watched.graph.output.extend(map(helper.make_empty_tensor_value_info, names))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(watched.SerializeToString(), options)
    reach = []
    for ids in posts:
        feed = {"ids": np.array([ids]), "mask": np.ones((1, len(ids)), np.float32)}
        reach.append([(-each.min(), each.max()) for each in session.run(names, feed)])
    return [(-low, high) for low, high in np.quantile(reach, _UNCLIPPED, 0).clip(min=0).tolist()]

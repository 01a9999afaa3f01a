"""An encoder's graph in fp16. A GPU has no fast kernel for the bundle's int8 products."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnxruntime.transformers.onnx_model import OnnxModel


def in_half_precision(path: Path) -> bytes:
    """Inputs and outputs keep their types."""
    model = OnnxModel(onnx.load(path))
    model.disable_shape_inference()  # it does not know the Attention operator
    weights = {each.name: each for each in model.graph().initializer}
    makers, users = model.output_name_to_node(), model.input_name_to_nodes()

    def in_floats(product: onnx.NodeProto, outputs: Sequence[str]) -> onnx.NodeProto:
        x, steps = makers[product.input[0]].input[0], weights[product.input[1]]
        name = steps.name.removesuffix("_quantized")
        values = numpy_helper.to_array(steps) * numpy_helper.to_array(weights[f"{name}_scale"])
        steps.CopyFrom(numpy_helper.from_array(values.astype(np.float32), steps.name))
        return helper.make_node("MatMul", [x, steps.name], outputs, f"{name}_product")

    for product in model.get_nodes_by_op_type("MatMulIntegerToFloat"):
        unbiased = f"{product.output[0]}_unbiased"
        model.add_node(in_floats(product, [unbiased]))
        product.CopyFrom(
            helper.make_node("Add", [unbiased, product.input[-1]], product.output, unbiased)
        )
    # Without fixed ranges, a product is Mul(Cast(MatMulInteger(quantise(x), steps)), scales).
    for product in model.get_nodes_by_op_type("MatMulInteger"):
        (cast,) = users[product.output[0]]
        (scaled,) = users[cast.output[0]]
        scaled.CopyFrom(in_floats(product, scaled.output))
    model.prune_graph()
    model.convert_float_to_float16(use_symbolic_shape_infer=False, keep_io_types=True)
    model.topological_sort()
    graph: bytes = model.model.SerializeToString()
    return graph

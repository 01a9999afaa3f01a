"""An encoder's graph in fp16. A GPU has no fast kernel for the bundle's int8 products."""

from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnxruntime.transformers.onnx_model import OnnxModel


def in_half_precision(path: Path) -> bytes:
    """Inputs and outputs keep their types."""
    model = OnnxModel(onnx.load(path))
    weights = {each.name: each for each in model.graph().initializer}
    makers, users = model.output_name_to_node(), model.input_name_to_nodes()
    # The quantiser wrote each product as Mul(Cast(MatMulInteger(quantise(x), steps)), scales).
    for product in model.get_nodes_by_op_type("MatMulInteger"):
        x, steps = makers[product.input[0]].input[0], weights[product.input[1]]
        name = steps.name.removesuffix("_quantized")
        values = numpy_helper.to_array(steps) * numpy_helper.to_array(weights[f"{name}_scale"])
        steps.CopyFrom(numpy_helper.from_array(values.astype(np.float32), steps.name))
        (cast,) = users[product.output[0]]
        (scaled,) = users[cast.output[0]]
        scaled.CopyFrom(helper.make_node("MatMul", [x, steps.name], scaled.output, scaled.name))
    model.prune_graph()
    model.convert_float_to_float16(use_symbolic_shape_infer=False, keep_io_types=True)
    model.topological_sort()
    graph: bytes = model.model.SerializeToString()
    return graph

"""Networks to ONNX graphs and back. Weights keep their names, so a bundle can be trained on."""

import io
import tempfile
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from onnxruntime.quantization import QuantType, quantize_dynamic
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from moodtide.inference.bundle import GLYPH_GRAPH, GRAPHS
from moodtide.inference.images import GLYPH_SIDE, SIDE
from moodtide.training.fixed_ranges import with_fixed_ranges
from moodtide.training.fused_attention import FusedEncoder, in_standard_operators
from moodtide.training.networks import Networks
from moodtide.training.networks.backbones import TextEncoder
from moodtide.training.networks.cae_emo import CustomEmoji
from moodtide.training.networks.layers import EMOJI_WIDTH, HIDDEN

TRAINING_ONLY = "training.safetensors"  # the weights that no graph holds
_TRANSPOSED, _INT8, _SCALE, _HALF = ".T", "_quantized", "_scale", "_half"
_LENGTHS = dict.fromkeys(("ids", "states", "mask", "visual"), "tokens") | {"regions": "regions"}


def write(nets: Networks, folder: Path, posts: Sequence[list[int]]) -> None:
    """`posts` are token ids, to set the encoder's int8 ranges by."""
    write_graphs(nets, folder, [name for name in GRAPHS if name != "text_encoder"])
    save(with_fixed_ranges(in_int8(nets.text_encoder), posts), folder / "text_encoder.onnx")
    glyphs = {"pixels": torch.zeros(2, GLYPH_SIDE, GLYPH_SIDE, 3, dtype=torch.uint8)}
    onnx.save(trace(CustomEmoji(nets.glyph_encoder).eval(), glyphs), folder / f"{GLYPH_GRAPH}.onnx")
    held = _graph_weights(folder)
    rest = {name: value.clone() for name, value in nets.state_dict().items() if name not in held}
    save_file(rest, folder / TRAINING_ONLY)


def write_graphs(nets: Networks, folder: Path, names: list[str]) -> None:
    nets.cpu().eval()
    pixels = torch.zeros(2, SIDE, SIDE, 3, dtype=torch.uint8)
    states = torch.zeros(2, 17, nets.text_encoder.width)
    examples = {
        "pixels": pixels,
        "states": states,
        "mask": torch.ones(2, 17),
        "emoji": torch.zeros(2, EMOJI_WIDTH),
        "image": torch.zeros(2, HIDDEN),
        "visual": states.clone(),
        "regions": nets.image_backbone(pixels),
    }
    for name in names:
        model = trace(nets.get_submodule(name), {each: examples[each] for each in GRAPHS[name]})
        save(model, folder / f"{name}.onnx")


def save(model: onnx.ModelProto, path: Path) -> None:
    _shrink(model.graph)
    onnx.save(model, path)


def read(nets: Networks, folder: Path) -> None:
    nets.load_state_dict(_graph_weights(folder) | load_file(folder / TRAINING_ONLY))


def trace(network: nn.Module, inputs: dict[str, Tensor]) -> onnx.ModelProto:
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        # The tracing exporter, because it keeps a GRU as one operator for any length.
        torch.onnx.export(
            network,
            tuple(inputs.values()),
            file,  # type: ignore[arg-type]
            input_names=list(inputs),
            dynamic_axes={
                name: {0: "batch"} | ({1: _LENGTHS[name]} if name in _LENGTHS else {})
                for name in inputs
            },
            opset_version=20,
            do_constant_folding=False,  # it renames weights, and ONNX Runtime folds as it loads
            dynamo=False,
        )
    return onnx.load_from_string(file.getvalue())


def in_int8(encoder: TextEncoder) -> onnx.ModelProto:
    examples = {"ids": torch.zeros(2, 17, dtype=torch.long), "mask": torch.ones(2, 17)}
    model = in_standard_operators(trace(FusedEncoder(encoder), examples))
    graph = model.graph
    weights = {each.name: each for each in graph.initializer}
    renamed = {}
    for node in [
        node for node in graph.node if node.op_type == "Transpose" and node.input[0] in weights
    ]:
        weight = weights[node.input[0]]  # the quantiser takes only products with a plain constant
        weight.CopyFrom(
            numpy_helper.from_array(numpy_helper.to_array(weight).T, weight.name + _TRANSPOSED)
        )
        renamed[node.output[0]] = weight.name
        graph.node.remove(node)
    for node in graph.node:
        node.input[:] = [renamed.get(name, name) for name in node.input]
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "int8.onnx")
        # Seven bits: with eight, the sums overflow on processors that lack VNNI.
        quantize_dynamic(
            model,
            path,
            ["MatMul"],
            per_channel=True,
            reduce_range=True,
            weight_type=QuantType.QInt8,
        )
        return onnx.load(path)


def _shrink(graph: onnx.GraphProto) -> None:
    """Store matrices in 16 bits, to be widened on loading, and the vocabulary in 8."""
    for weight in list(graph.initializer):
        name = weight.name
        if weight.data_type != TensorProto.FLOAT or len(weight.dims) < 2:
            continue
        values = numpy_helper.to_array(weight)
        if "word_embeddings" in name:
            scale = np.maximum(np.abs(values).max(1, keepdims=True), 1e-8) / 127
            weight.CopyFrom(
                numpy_helper.from_array(np.rint(values / scale).astype(np.int8), name + _INT8)
            )
            graph.initializer.append(numpy_helper.from_array(scale, name + _SCALE))
            _widen_after_lookup(graph, name)
        else:
            weight.CopyFrom(numpy_helper.from_array(values.astype(np.float16), name + _HALF))
            graph.node.insert(0, _to_float(weight.name, name))


def _widen_after_lookup(graph: onnx.GraphProto, table: str) -> None:
    at = next(at for at, node in enumerate(graph.node) if table in node.input)
    lookup = graph.node.pop(at)
    ids, (rows,) = lookup.input[1], lookup.output
    steps = (
        helper.make_node("Gather", [table + _INT8, ids], ["word_steps"]),
        helper.make_node("Gather", [table + _SCALE, ids], ["word_scales"]),
        _to_float("word_steps", "word_floats"),
        helper.make_node("Mul", ["word_floats", "word_scales"], [rows]),
    )
    for node in reversed(steps):
        graph.node.insert(at, node)


def _to_float(given: str, made: str) -> onnx.NodeProto:
    return helper.make_node("Cast", [given], [made], to=TensorProto.FLOAT)


def _graph_weights(folder: Path) -> dict[str, Tensor]:
    weights = {}
    for graph in GRAPHS:
        stored = onnx.load(folder / f"{graph}.onnx").graph.initializer
        arrays = {each.name: numpy_helper.to_array(each) for each in stored}
        for name, values in arrays.items():
            if name.endswith((_SCALE, "_zero_point")):
                continue
            plain = name.removesuffix(_INT8).removesuffix(_HALF)
            if name.endswith(_INT8):
                values = values * arrays[plain + _SCALE]
            values = values.T if plain.endswith(_TRANSPOSED) else values
            weights[f"{graph}.{plain.removesuffix(_TRANSPOSED)}"] = torch.tensor(values)
    return weights

"""For export: each layer's attention as one ONNX operator, in place of some twenty."""

from typing import Any

import onnx
import torch
from torch import Tensor, nn

from moodtide.training.networks.backbones import TextEncoder
from moodtide.training.networks.layers import MASKED

_STAND_IN = "moodtide"  # a domain; the tracing exporter ends at opset 20, and Attention came in 23


class _Operator(torch.autograd.Function):
    @staticmethod
    def forward(_: Any, query: Tensor, *others: Any) -> Tensor:
        return query.clone()  # tracing needs only the shape

    @staticmethod
    def symbolic(graph: Any, query: Any, key: Any, value: Any, mask: Any, heads: int) -> Any:
        inputs = query, key, value, mask
        mixed = graph.op(
            f"{_STAND_IN}::Attention", *inputs, q_num_heads_i=heads, kv_num_heads_i=heads
        )
        return mixed.setType(query.type())


class FusedEncoder(nn.Module):
    """Only for tracing. It takes any encoder laid out as BERT is, and keeps its weights' names."""

    def __init__(self, encoder: TextEncoder) -> None:
        super().__init__()
        self.model: Any = encoder.model
        self.eval()  # the exporter leaves a network in the mode that it came in

    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        states: Tensor = self.model.embeddings(input_ids=ids)
        added = (1 - mask[:, None, None]) * MASKED * torch.ones_like(mask)[:, None, :, None]
        heads = self.model.config.num_attention_heads
        for layer in self.model.encoder.layer:
            own = layer.attention.self
            asked = own.query(states), own.key(states), own.value(states), added, heads
            states = layer.attention.output(_Operator.apply(*asked), states)
            states = layer.output(layer.intermediate(states), states)
        return states


def in_standard_operators(model: onnx.ModelProto) -> onnx.ModelProto:
    for node in model.graph.node:
        node.domain = ""
    del model.opset_import[:]
    model.opset_import.append(onnx.helper.make_opsetid("", 23))
    return model

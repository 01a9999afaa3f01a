"""For export: each layer's attention as one ONNX Runtime operator, in place of some twenty."""

from typing import Any

import torch
from torch import Tensor, nn

from moodtide.training.networks.backbones import TextEncoder


class _Operator(torch.autograd.Function):
    @staticmethod
    def forward(_: Any, query: Tensor, *others: Any) -> Tensor:
        return query.clone()  # tracing needs only the shape

    @staticmethod
    def symbolic(graph: Any, query: Any, key: Any, value: Any, mask: Any, heads: int) -> Any:
        no_bias = graph.op("prim::Constant")
        no_bias.setType(torch.OptionalType.ofTensor())
        inputs = query, key, value, no_bias, mask
        mixed = graph.op("com.microsoft::MultiHeadAttention", *inputs, num_heads_i=heads)
        return mixed.setType(query.type())


class FusedEncoder(nn.Module):
    """Only for tracing. It takes any encoder laid out as BERT is, and keeps its weights' names."""

    def __init__(self, encoder: TextEncoder) -> None:
        super().__init__()
        self.model: Any = encoder.model
        self.eval()  # the exporter leaves a network in the mode that it came in

    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        states: Tensor = self.model.embeddings(input_ids=ids)
        present, heads = mask.int(), self.model.config.num_attention_heads
        for layer in self.model.encoder.layer:
            own = layer.attention.self
            asked = own.query(states), own.key(states), own.value(states), present, heads
            states = layer.attention.output(_Operator.apply(*asked), states)
            states = layer.output(layer.intermediate(states), states)
        return states

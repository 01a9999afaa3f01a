"""Makes the encoder faster, with fewer layers or fewer feed-forward units in each."""

from collections.abc import Sequence
from functools import partial
from random import Random
from typing import Any

import torch
from torch import Tensor, nn
from tqdm import tqdm

from moodtide.training.batches import Item, by_length, token_ids
from moodtide.training.networks.backbones import TextEncoder

_AT_A_TIME = 32  # units; two that stand in for each other may go together, and training mends it


def shorten(encoder: TextEncoder, count: int) -> None:
    """Leaves the first `count` layers, so that each is still given what it learnt to read."""
    stack: Any = encoder.get_submodule("model.encoder")
    stack.layer = stack.layer[:count]
    encoder.model.config.num_hidden_layers = len(stack.layer)


@torch.no_grad()
def narrow(encoder: TextEncoder, items: Sequence[Item], width: int) -> None:
    """Leaves at most `width` units a layer. The `items` show how the units move together."""
    layers: Any = encoder.eval().get_submodule("model.encoder.layer")
    device, mask = encoder.model.device, torch.empty(0)
    moments: dict[int, Tensor] = {}

    def record(at: int, _: nn.Module, inputs: tuple[Tensor]) -> None:
        units = nn.functional.pad(inputs[0][mask.bool()], (0, 1), value=1)  # 1, for the bias
        moments[at] = moments.get(at, 0) + (units.T @ units).double()

    hooks = [
        layer.output.dense.register_forward_pre_hook(partial(record, at))
        for at, layer in enumerate(layers)
    ]
    for batch in tqdm(by_length(items, 1500, Random(0)), "Narrowing", mininterval=2):
        ids, mask = token_ids([items[at] for at in batch], device)
        encoder(ids, mask)
    for at, layer in enumerate(layers):
        hooks[at].remove()
        up, down = layer.intermediate.dense, layer.output.dense
        kept, weights = _refit(moments[at], torch.column_stack([down.weight, down.bias]), width)
        _assign(up, up.weight[kept], up.bias[kept])
        _assign(down, weights[:, :-1], weights[:, -1])
    encoder.model.config.intermediate_size = len(kept)


def _refit(moments: Tensor, weights: Tensor, width: int) -> tuple[Tensor, Tensor]:
    """Optimal Brain Surgeon: drop the units missed least, and refit the others by least squares."""
    ridge = torch.eye(len(moments), device=moments.device) * moments.diagonal().mean() * 1e-3
    inverse, weights = torch.linalg.inv(moments + ridge), weights.double()
    kept = torch.arange(len(moments), device=moments.device)
    while (extra := len(kept) - 1 - width) > 0:
        missed = (weights.square().sum(0) / inverse.diagonal())[:-1]
        gone = torch.zeros_like(kept, dtype=torch.bool)
        gone[missed.argsort()[: min(extra, _AT_A_TIME)]] = True
        shift = torch.linalg.solve(inverse[gone][:, gone], inverse[gone][:, ~gone])
        weights = weights[:, ~gone] - weights[:, gone] @ shift
        inverse = inverse[~gone][:, ~gone] - inverse[~gone][:, gone] @ shift
        kept = kept[~gone]
    return kept[:-1], weights.float()


def _assign(layer: nn.Linear, weight: Tensor, bias: Tensor) -> None:
    layer.weight, layer.bias = nn.Parameter(weight.contiguous()), nn.Parameter(bias.contiguous())
    layer.out_features, layer.in_features = weight.shape

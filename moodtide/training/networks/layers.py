"""Pieces that several of the papers share. B posts, T tokens, R image regions."""

import torch
from torch import Tensor, nn

from moodtide.schemas.labels import EMOTIONS

GLYPH_CODE = 32
EMOJI_WIDTH = GLYPH_CODE + len(EMOTIONS)  # a post's emoji: mean glyph code, then mean emotions
HIDDEN = 128
MASKED = -1e4


def weighted_sum(items: Tensor, weights: Tensor) -> Tensor:
    """As a product: ONNX Runtime's sum adds in another order when a post is alone in its batch."""
    return (weights.unsqueeze(1) @ items)[:, 0]


def mean_pool(states: Tensor, mask: Tensor) -> Tensor:
    return weighted_sum(states, mask) / mask.sum(1, keepdim=True)


def silent(inputs: int, outputs: int) -> nn.Linear:
    """A side branch that adds nothing until it is trained, and nothing for an input of zeros."""
    layer = nn.Linear(inputs, outputs, bias=False)
    nn.init.zeros_(layer.weight)
    return layer


class AttentionPool(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.score = nn.Sequential(nn.Linear(width, 64), nn.Tanh(), nn.Linear(64, 1))

    def forward(self, items: Tensor, mask: Tensor | None = None) -> Tensor:
        scores = self.score(items)[..., 0]  # B, T
        if mask is not None:
            scores = scores + (1 - mask) * MASKED
        return weighted_sum(items, torch.softmax(scores, 1))


class Attention(nn.Module):
    """Eight-head attention with its residual connection and normalisation."""

    def __init__(self) -> None:
        super().__init__()
        self.query, self.key, self.value, self.out = (nn.Linear(HIDDEN, HIDDEN) for _ in range(4))
        self.norm = nn.LayerNorm(HIDDEN)

    def forward(self, queries: Tensor, items: Tensor, mask: Tensor | None = None) -> Tensor:
        def heads(states: Tensor) -> Tensor:
            return states.reshape(states.shape[0], -1, 8, HIDDEN // 8).transpose(1, 2)

        scores = heads(self.query(queries)) @ heads(self.key(items)).transpose(2, 3)
        scores = scores * (HIDDEN // 8) ** -0.5
        if mask is not None:
            scores = scores + (1 - mask[:, None, None]) * MASKED
        mixed = (torch.softmax(scores, -1) @ heads(self.value(items))).transpose(1, 2).flatten(2)
        attended: Tensor = self.norm(queries + self.out(mixed))
        return attended

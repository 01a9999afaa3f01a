"""MIRM: multimodal irony recognition by deep semantic fusion."""

import torch
from torch import Tensor, nn

from moodtide.training.networks.layers import EMOJI_WIDTH, HIDDEN, AttentionPool, silent


class TextTower(nn.Module):
    """A BiGRU pooled by attention. Each direction runs apart, so that padding reaches neither."""

    def __init__(self, text_width: int) -> None:
        super().__init__()
        self.forwards = nn.GRU(text_width, HIDDEN // 2, batch_first=True)
        self.backwards = nn.GRU(text_width, HIDDEN // 2, batch_first=True)
        self.attend = AttentionPool(HIDDEN)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        mirror = (mask.sum(1, keepdim=True) - mask.cumsum(1)).long().unsqueeze(-1)

        def flip(rows: Tensor) -> Tensor:
            return rows.gather(1, mirror.expand_as(rows))

        both = self.forwards(states)[0], flip(self.backwards(flip(states))[0])
        t: Tensor = self.attend(torch.cat(both, -1), mask)  # B, HIDDEN
        return t


class ImageTower(nn.Module):
    """Attention over the backbone's feature maps, then a dense layer."""

    def __init__(self, image_width: int) -> None:
        super().__init__()
        self.score = nn.Sequential(
            nn.Linear(image_width, 32), nn.Tanh(), nn.Linear(32, image_width)
        )
        self.dense = nn.Sequential(nn.Dropout(0.3), nn.Linear(image_width, HIDDEN), nn.Tanh())

    def forward(self, regions: Tensor) -> Tensor:
        maps = regions.mean(1)  # B, width
        v: Tensor = self.dense(maps * torch.softmax(self.score(maps), -1) * maps.shape[-1])
        return v


class Mirm(nn.Module):
    """Low-rank bilinear fusion of T with [1; V], so that a post with no image has V = 0."""

    def __init__(self, text_width: int) -> None:
        super().__init__()
        self.tower = TextTower(text_width)
        self.text = nn.Linear(HIDDEN, HIDDEN)
        self.image = silent(HIDDEN, HIDDEN)
        self.emoji = silent(EMOJI_WIDTH, HIDDEN)
        self.classify = nn.Sequential(nn.Linear(HIDDEN, 64), nn.GELU(), nn.Linear(64, 2))

    def forward(self, states: Tensor, mask: Tensor, emoji: Tensor, image: Tensor) -> Tensor:
        return self.fuse(self.tower(states, mask), emoji, image)

    def fuse(self, t: Tensor, emoji: Tensor, v: Tensor) -> Tensor:
        """The log-odds of sarcasm (B): the two-way softmax as one number."""
        logits: Tensor = self.classify(self.text(t) * (1 + self.image(v) + self.emoji(emoji)))
        return logits[:, 1] - logits[:, 0]

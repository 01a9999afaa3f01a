"""The finished encoders' outputs, computed once for the stages that leave the encoders alone."""

from collections.abc import Sequence
from pathlib import Path
from random import Random

import numpy as np
import torch
from torch import Tensor
from tqdm import tqdm

from moodtide.inference.images import load_image
from moodtide.training.batches import Item, by_length, pad, token_ids
from moodtide.training.hardware import fast_products
from moodtide.training.networks import Networks


class States:
    """Token states, by the item's position."""

    @torch.no_grad()
    def __init__(self, nets: Networks, items: Sequence[Item]) -> None:
        self._device = next(nets.eval().parameters()).device
        self._rows: dict[int, Tensor] = {}
        for batch in tqdm(by_length(items, 1500, Random(0)), "Encoding posts", mininterval=2):
            with fast_products(self._device):
                states = nets.text_encoder(*token_ids([items[at] for at in batch], self._device))
            for at, row in zip(batch, states.half().cpu(), strict=True):
                self._rows[at] = row[: len(items[at].window.ids)]

    def __getitem__(self, batch: Sequence[int]) -> tuple[Tensor, Tensor]:
        """Padded states, and their mask."""
        return pad([self._rows[at].to(self._device, torch.float32) for at in batch])


@torch.no_grad()
def regions(nets: Networks, paths: Sequence[Path]) -> Tensor:
    """(N, R, width), in half precision."""
    device = next(nets.eval().parameters()).device
    parts = []
    for first in tqdm(range(0, len(paths), 8), "Encoding images", mininterval=2):
        pixels = np.stack([load_image(path, None) for path in paths[first : first + 8]])
        parts.append(nets.image_backbone(torch.from_numpy(pixels).to(device)).half())
    return torch.cat(parts)

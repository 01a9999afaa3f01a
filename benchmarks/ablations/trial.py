"""What the ablations share: frozen features, and a short training run for each seed."""

import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from random import Random

import numpy as np
import torch
from torch import Tensor, nn

from moodtide.inference.bundle import Bundle
from moodtide.training import features, pretrained
from moodtide.training.batches import by_length, encode
from moodtide.training.corpora import read_all, without_leaks
from moodtide.training.corpora.example import Example
from moodtide.training.loop import optimise
from moodtide.training.recipe import Recipe

SEEDS = 3
Scores = dict[str, float]
Variants = Iterator[tuple[str, list[Scores]]]


class Frozen:
    """The encoders as published. The shipped one has learnt the training posts' labels already."""

    def __init__(self, root: Path) -> None:
        self.corpora, self.shipped = without_leaks(read_all(root)), Bundle()
        self.nets, self.tokenizer = pretrained.start(Recipe(), self.corpora, self.shipped.emoji)
        self.text_width, self.image_width = (
            self.nets.text_encoder.width,
            self.nets.image_backbone.width,
        )
        self._regions: dict[Path, Tensor] = {}

    def posts(self, train: list[Example], held_out: list[Example]) -> Posts:
        rows = train + held_out
        items = [encode("", row, self.tokenizer, self.shipped.emoji) for row in rows]
        return Posts(items, features.States(self.nets, items), len(train))

    def regions(self, rows: list[Example]) -> Tensor:
        if new := list({row.image for row in rows} - self._regions.keys()):
            self._regions.update(zip(new, features.regions(self.nets, new), strict=True))
        return torch.stack([self._regions[row.image] for row in rows]).float()


@dataclass
class Posts:
    items: list
    states: features.States
    trained: int  # the first so many; the rest are scored

    @property
    def rows(self) -> list[Example]:
        return [item.example for item in self.items]

    def trials(
        self,
        make: Callable[[], nn.Module],
        run: Callable[[nn.Module, list[int]], Tensor],
        loss: Callable[[Tensor, list[int]], Tensor],
        score: Callable[[Tensor], Scores],
        epochs: int,
    ) -> list[Scores]:
        """`score` gets what `run` gives for the held-out posts, in order."""
        found = []
        for seed in range(SEEDS):
            torch.manual_seed(seed)
            model, random, batches = make(), Random(seed), []
            for _ in range(epochs):
                order = random.sample(range(self.trained), self.trained)
                grouped = by_length([self.items[at] for at in order], 800, random)
                batches += ([order[at] for at in batch] for batch in grouped)

            def losses_of(batch: list[int], model: nn.Module = model) -> dict[str, Tensor]:
                return {"loss": loss(run(model, batch), batch)}

            with tempfile.TemporaryDirectory() as scratch:
                optimise(
                    Path(scratch, "trial.pt"), model, [(model, 2e-3)], batches, losses_of, seed
                )
            held_out = np.arange(self.trained, len(self.items))
            with torch.no_grad():
                parts = np.array_split(held_out, len(held_out) // 64 + 1)
                found.append(score(torch.cat([run(model, part.tolist()) for part in parts])))
        return found

"""MMSD2.0's pictured posts. Those in training are all sarcastic, so sincere ones borrow images."""

from dataclasses import replace
from functools import partial
from random import Random

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from benchmarks.ablations.trial import Frozen, Variants
from moodtide.training import metrics
from moodtide.training.networks.layers import EMOJI_WIDTH, HIDDEN
from moodtide.training.networks.mirm import ImageTower, Mirm

FUSIONS = {
    "Text only": lambda t, v: torch.cat([t, 0 * v], 1),
    "Concatenation": lambda t, v: torch.cat([t, v], 1),
    "Product": lambda t, v: torch.cat([t * v, 0 * v], 1),
    "Sum": lambda t, v: torch.cat([t + v, 0 * v], 1),
}


class Variant(nn.Module):
    def __init__(self, name: str, frozen: Frozen) -> None:
        super().__init__()
        self.mirm, self.tower = Mirm(frozen.text_width), ImageTower(frozen.image_width)
        self.fusion, self.joined = FUSIONS.get(name), nn.Linear(2 * HIDDEN, HIDDEN)

    def forward(self, states: Tensor, mask: Tensor, regions: Tensor) -> Tensor:
        t, v = self.mirm.tower(states, mask), self.tower(regions)
        if not self.fusion:
            return self.mirm.fuse(t, torch.zeros(1, EMOJI_WIDTH), v)
        return self.mirm.classify(self.joined(self.fusion(t, v))).diff()[:, 0]


def variants(frozen: Frozen) -> Variants:
    corpus = frozen.corpora["mmsd"]
    pictured = [row for row in corpus.train if row.image]
    sincere = Random(0).sample([row for row in corpus.train if not row.sarcastic], len(pictured))
    lent = [replace(row, image=other.image) for row, other in zip(sincere, pictured, strict=True)]
    posts = frozen.posts(pictured + lent, [row for row in corpus.dev + corpus.test if row.image])
    regions = frozen.regions(posts.rows).mean(1, keepdim=True)  # all that the tower reads
    truth = torch.tensor([float(row.sarcastic) for row in posts.rows])
    for name in "As built", *FUSIONS:
        yield (
            name,
            posts.trials(
                partial(Variant, name, frozen),
                lambda model, batch: model(*posts.states[batch], regions[batch]),
                lambda logits, batch: binary_cross_entropy_with_logits(
                    logits, truth[batch], reduction="sum"
                ),
                lambda logits: {"AUC": metrics.auc(truth[posts.trained :], logits)},
                epochs=2,
            ),
        )

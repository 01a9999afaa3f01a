"""MVSA's posts, with model-labelled aspects: the bundle's first span, and the post's label."""

from dataclasses import replace
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, softplus

from benchmarks.ablations.trial import Frozen, Variants
from moodtide import Analyzer
from moodtide.training import metrics
from moodtide.training.batches import pad
from moodtide.training.corpora.example import Example, Span
from moodtide.training.networks.layers import EMOJI_WIDTH, mean_pool
from moodtide.training.networks.rebert import Interaction, Rebert

FULL, UNGATED, BLIND = "As built", "No relation gate", "No image"


class Open(nn.Module):
    def forward(self, states: Tensor, *_: Tensor) -> Tensor:
        return torch.full([len(states)], 20.0)


class Variant(nn.Module):
    def __init__(self, name: str, frozen: Frozen) -> None:
        super().__init__()
        self.name, self.rebert = name, Rebert(frozen.text_width)
        self.interaction = Interaction(frozen.text_width, frozen.image_width)
        if name == UNGATED:
            self.interaction.relation = Open()

    def forward(self, h: Tensor, mask: Tensor, regions: Tensor, span: Tensor) -> Tensor:
        """The span's three logits, then the gate's loss on matched and shuffled pairs."""
        visual, gate = 0, torch.zeros(len(h))
        if self.name != BLIND:
            visual, related = self.interaction(h, mask, regions)
        if self.name == FULL and self.training:
            unrelated = self.interaction.relation(h, mask, regions.roll(1, 0))
            gate = softplus(-related) + softplus(unrelated)
        logits = self.rebert.polarity(h + visual, mask, torch.zeros(1, EMOJI_WIDTH))
        return torch.column_stack([mean_pool(logits, span), gate])


def variants(frozen: Frozen) -> Variants:
    corpus, analyzer = frozen.corpora["mvsa"], Analyzer()

    def with_aspect(rows: list[Example]) -> list[Example]:
        return [
            replace(row, spans=(Span(found.start, found.end, found.kind, row.post_sentiment),))
            for row, result in zip(rows, analyzer.analyze(row.text for row in rows), strict=True)
            for found in result.aspects[:1]
        ]

    posts = frozen.posts(with_aspect(corpus.train), with_aspect(corpus.dev + corpus.test))
    print(f"ReBERT: {posts.trained} aspects to learn from, of {len(posts.items)}")
    regions = frozen.regions(posts.rows)
    truth = torch.tensor([row.post_sentiment for row in posts.rows])
    spans = [torch.zeros(len(item.window.ids)) for item in posts.items]
    for span, item, row in zip(spans, posts.items, posts.rows, strict=True):
        span[item.window.covering(row.spans[0].start, row.spans[0].end) or 0] = 1

    def run(model: nn.Module, batch: list[int]) -> Tensor:
        return model(*posts.states[batch], regions[batch], pad([spans[at] for at in batch])[0])

    for name in FULL, UNGATED, BLIND:
        yield (
            name,
            posts.trials(
                partial(Variant, name, frozen),
                run,
                lambda out, batch: (
                    cross_entropy(out[:, :3], truth[batch], reduction="sum") + out[:, 3].sum()
                ),
                lambda out: {
                    "accuracy": metrics.accuracy(
                        truth[posts.trained :].tolist(), out[:, :3].argmax(1).tolist()
                    )
                },
                epochs=2,
            ),
        )

"""English emoji tweets. A post gets its best emoji, and any other past the paper's 0.4."""

from functools import partial
from random import Random

import torch
from sklearn import metrics
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from benchmarks.ablations.trial import Frozen, Scores, Variants
from moodtide.training.losses import multi_hot
from moodtide.training.networks.eifep import Eifep, EmojiGraph
from moodtide.training.networks.layers import mean_pool
from moodtide.training.stages import restore

FULL, PLAIN, LEARNT = "As built", "No emoji module", "Learnt embeddings for the emotions"


class Variant(nn.Module):
    def __init__(self, name: str, width: int, shipped: EmojiGraph) -> None:
        super().__init__()
        labels = len(shipped.adjacency)
        self.name, self.eifep, self.graph = name, Eifep(width, labels), EmojiGraph(labels)
        self.graph.adjacency, self.graph.distributions = shipped.adjacency, shipped.distributions
        if name == LEARNT:
            self.graph.distributions = nn.Parameter(0.1 * torch.randn_like(shipped.distributions))

    def forward(self, pooled: Tensor) -> Tensor:
        if self.name == PLAIN:
            return self.eifep.classify(self.eifep.text(pooled))
        return self.eifep.predict(pooled, self.graph())


def variants(frozen: Frozen) -> Variants:
    corpus = frozen.corpora["emoji_tweets"]
    posts = frozen.posts(
        *(
            Random(0).sample(rows, count)
            for rows, count in ((corpus.train, 7000), (corpus.test, 2500))
        )
    )
    pooled = torch.cat([mean_pool(*posts.states[[at]]) for at in range(len(posts.items))])
    truth, graph = multi_hot(posts.rows), restore(frozen.shipped).emoji_graph

    def score(logits: Tensor) -> Scores:
        guesses = (logits.sigmoid() >= 0.4) | (logits == logits.amax(1, keepdim=True))
        pair = truth[posts.trained :].int().numpy(), guesses.int().numpy()
        return {
            "accuracy": 100 * metrics.accuracy_score(*pair),
            "Jaccard": 100 * metrics.jaccard_score(*pair, average="samples"),
            "micro-F1": 100 * metrics.f1_score(*pair, average="micro"),
            "Hamming loss": 100 * metrics.hamming_loss(*pair),
        }

    for name in FULL, PLAIN, LEARNT:
        yield (
            name,
            posts.trials(
                partial(Variant, name, frozen.text_width, graph),
                lambda model, batch: model(pooled[batch]),
                lambda logits, batch: binary_cross_entropy_with_logits(
                    logits, truth[batch], reduction="sum"
                ),
                score,
                epochs=3,
            ),
        )
    shares = truth[: posts.trained].mean(0).logit()
    yield "Always the most frequent", [score(shares.expand_as(truth[posts.trained :]))]

"""MVSA's posts. As in the paper, both networks learn the post's label, with the corpus's shares."""

from functools import partial

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from benchmarks.ablations.trial import Frozen, Scores, Variants
from moodtide.inference.decode import max_fusion
from moodtide.training import metrics
from moodtide.training.networks.tai_cnn import Icnn, Tcnn


class Variant(nn.Module):
    def __init__(self, attention: bool, frozen: Frozen) -> None:
        super().__init__()
        self.tcnn, self.icnn = Tcnn(frozen.text_width), Icnn(frozen.image_width)
        if not attention:
            for net in self.tcnn, self.icnn:
                net.attend.score.register_forward_hook(lambda _, __, scores: 0 * scores)

    def forward(self, states: Tensor, mask: Tensor, regions: Tensor) -> Tensor:
        return torch.stack([self.tcnn(states, mask), self.icnn(regions)], 2)


def variants(frozen: Frozen) -> Variants:
    corpus = frozen.corpora["mvsa"]
    posts = frozen.posts(corpus.train, corpus.dev + corpus.test)
    regions = frozen.regions(posts.rows)
    truth = torch.tensor([row.post_sentiment for row in posts.rows])

    def score(logits: Tensor) -> Scores:
        text, image = logits.softmax(1).permute(2, 0, 1).numpy()
        heard = {"As built": max_fusion(text, image), "Text only": text, "Image only": image}
        held = truth[posts.trained :].tolist()
        return {name: metrics.accuracy(held, each.argmax(1)) for name, each in heard.items()}

    attending, averaging = (
        posts.trials(
            partial(Variant, attention, frozen),
            lambda model, batch: model(*posts.states[batch], regions[batch]),
            lambda logits, batch: cross_entropy(
                logits, truth[batch, None].expand(-1, 2), reduction="sum"
            ),
            score,
            epochs=2,
        )
        for attention in (True, False)
    )
    for name in attending[0]:
        yield name, [{"accuracy": each[name]} for each in attending]
    yield "No attention", [{"accuracy": each["As built"]} for each in averaging]

"""Teaches the layers that read images. Both encoders are frozen."""

from dataclasses import replace
from pathlib import Path
from random import Random

import torch
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as binary_loss
from torch.nn.functional import cross_entropy

from moodtide.inference.aspects import best_spans
from moodtide.schemas.labels import EXTRACTED_KINDS
from moodtide.training import features
from moodtide.training.batches import Item, encode
from moodtide.training.corpora.example import Corpus, Example, Span
from moodtide.training.loop import optimise
from moodtide.training.losses import Losses, aspect_losses
from moodtide.training.networks import Networks
from moodtide.training.networks.layers import EMOJI_WIDTH, HIDDEN
from moodtide.training.recipe import Recipe
from moodtide.training.targets import aspect_targets

# Posts that are lent a photo, for each post that has its own.
_UNRELATED = {
    "tweeteval": 0.3,
    "emotions": 0.08,
    "ewect": 0.05,
    "restaurant14": 0.03,
    "laptop14": 0.03,
}


def learn_images(
    nets: Networks, tokenizer: Tokenizer, corpora: dict[str, Corpus], recipe: Recipe, work: Path
) -> None:
    random = Random(recipe.seed)
    pairs = [(name, row) for name, corpus in corpora.items() for row in corpus.train if row.image]
    pairs = random.sample(pairs, min(len(pairs), recipe.scaled(len(pairs))))
    regions = features.regions(nets, [row.image for _, row in pairs if row.image])
    shown = list(range(len(pairs)))  # each item's row of `regions`

    # Where nearly every pictured post is sarcastic, having an image would give the label away.
    # So as many sincere posts each borrow one of those images.
    ironic = [at for at, (_, row) in enumerate(pairs) if row.sarcastic]
    sincere = [row for row in corpora["mmsd"].train if not row.sarcastic and not row.image]
    lacking = len(ironic) - sum(row.sarcastic is False for _, row in pairs)
    for at, row in zip(
        ironic[: max(lacking, 0)], random.sample(sincere, len(sincere)), strict=False
    ):
        pairs.append(("mmsd", row))
        shown.append(at)

    # Most photos say nothing about most words. These teach the gate to stay shut.
    for name, share in _UNRELATED.items():
        pool = [row for row in corpora[name].train if len(row.text) <= 160]
        for row in random.sample(pool, min(round(share * len(regions)), len(pool))):
            pairs.append((name, Example(row.text, row.lang)))
            shown.append(random.randrange(len(regions)))

    items = [encode(name, row, tokenizer, ()) for name, row in pairs]
    states = features.States(nets, items)
    items = [_with_model_aspects(nets, item, states[[at]][0]) for at, item in enumerate(items)]

    def batches(rows: list[int], epochs: int) -> list[list[int]]:
        order = [at for _ in range(epochs) for at in random.sample(rows, len(rows))]
        return [order[first : first + 32] for first in range(0, len(order), 32)]

    moods = {at: item.example.image_sentiment for at, item in enumerate(items)}
    labelled = [at for at, mood in moods.items() if mood is not None]
    # As for text, the corpus's class shares are kept out of the model.
    counts = torch.tensor([moods[at] for at in labelled]).bincount(minlength=3) + 1
    prior = counts.log().to(regions.device)

    def sentiment_losses(batch: list[int]) -> Losses:
        seen, truth = (
            regions[batch].float(),
            torch.tensor([moods[at] for at in batch], device=prior.device),
        )
        both = {
            "icnn": nets.icnn(seen),
            "mirm_tower": nets.mirm_image_sentiment(nets.mirm_image(seen)),
        }
        return {
            name: cross_entropy(logits + prior, truth, reduction="sum")
            for name, logits in both.items()
        }

    towers = [(each, 5e-4) for each in (nets.icnn, nets.mirm_image, nets.mirm_image_sentiment)]
    rounds = batches(labelled, recipe.image_epochs)
    optimise(work / "image_sentiment.pt", nets, towers, rounds, sentiment_losses, recipe.seed)

    def fusion_losses(batch: list[int]) -> Losses:
        posts, seen = [items[at] for at in batch], regions[[shown[at] for at in batch]].float()
        return _sarcasm_losses(nets, posts, *states[batch], seen) | _aspect_losses(
            nets, posts, *states[batch], seen
        )

    fusion = [(nets.mirm.image, 5e-4), (nets.rebert_image, 4e-4)]
    rounds = batches(list(range(len(items))), recipe.image_epochs)
    optimise(work / "image_fusion.pt", nets, fusion, rounds, fusion_losses, recipe.seed)


@torch.no_grad()
def _with_model_aspects(nets: Networks, item: Item, states: Tensor) -> Item:
    """Model-labelled aspects for a pictured post: the text model's spans, with the post's label."""
    if item.example.post_sentiment is None:
        return item
    logits = nets.rebert.spans(states)[0].cpu().numpy()
    window = item.window
    spans = tuple(
        Span(window.starts[first], window.ends[last], kind, item.example.post_sentiment)
        for first, last, kind in best_spans(window, logits, dict.fromkeys(EXTRACTED_KINDS, 0.5))
    )
    return replace(item, example=replace(item.example, spans=spans))


def _sarcasm_losses(
    nets: Networks, posts: list[Item], h: Tensor, mask: Tensor, regions: Tensor
) -> Losses:
    """Where sarcasm is not labelled, the image should leave the text's verdict as it is."""
    t, none = nets.mirm.tower(h, mask), h.new_zeros(1, EMOJI_WIDTH)
    truth = nets.mirm.fuse(t, none, h.new_zeros(1, HIDDEN)).sigmoid().detach().clone()
    for row, post in enumerate(posts):
        if post.example.sarcastic is not None:
            truth[row] = float(post.example.sarcastic)
    logits = nets.mirm.fuse(t, none, nets.mirm_image(regions))
    return {"sarcasm": binary_loss(logits, truth, reduction="sum")}


def _aspect_losses(
    nets: Networks, posts: list[Item], h: Tensor, mask: Tensor, regions: Tensor
) -> Losses:
    """The gate learns matched from shuffled pairs. A shuffled image should change nothing."""
    interaction, shuffled = nets.rebert_image, regions.roll(1, 0)
    own = h.new_tensor([post.example.image is not None for post in posts])
    visual, related = interaction(h, mask, regions)
    noise, unrelated = interaction(h, mask, shuffled)
    gate = binary_loss(related, own, reduction="sum") + binary_loss(
        unrelated, 0 * own, reduction="sum"
    )
    none = h.new_zeros(len(h), EMOJI_WIDTH)
    kept = torch.cat([nets.rebert.start(visual), nets.rebert.end(visual), noise / 4], -1)
    return {
        "relation": gate,
        "steadiness": ((kept**2).sum(-1) * mask).sum() / mask.sum() * len(h),
        **aspect_losses(nets, aspect_targets(posts, {}), h + visual, mask, none),
    }

"""What each model is asked to get right. Every loss is a sum over the posts that have its label."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as binary_loss
from torch.nn.functional import cross_entropy

from moodtide.schemas.labels import EMOTIONS
from moodtide.training.batches import on_device
from moodtide.training.corpora.example import MAIN_EMOTIONS, Example
from moodtide.training.networks import Networks
from moodtide.training.networks.layers import HIDDEN, mean_pool
from moodtide.training.targets import Targets

Losses = dict[str, Tensor]


def multi_hot(examples: Sequence[Example]) -> Tensor:
    return torch.tensor([row.chances("emoji") for row in examples])


def text_losses(
    nets: Networks, targets: Targets, states: Tensor, mask: Tensor, emoji: Tensor
) -> Losses:
    losses: Losses = {}
    wanted = {name: on_device(arrays, mask.device) for name, arrays in targets.items()}
    pooled = mean_pool(states, mask)
    if "sentiment" in wanted or "sarcastic" in wanted:
        tower = nets.mirm.tower(states, mask)

    if "sentiment" in wanted:
        rows, truth, prior = wanted["sentiment"]
        h, m = states.index_select(0, rows), mask[rows]
        for name, weight, logits in (
            ("tcnn", 0.5, nets.tcnn(h, m)),
            ("cae_emo", 0.6, nets.cae_emo(h, m, emoji[rows])[0]),
            ("mirm_sentiment", 0.1, nets.mirm_text_sentiment(tower[rows])),
        ):
            losses[name] = weight * cross_entropy(logits + prior, truth, reduction="sum")

    if "sarcastic" in wanted:
        rows, truth, prior = wanted["sarcastic"]
        logits = nets.mirm.fuse(tower[rows], emoji[rows], mask.new_zeros(1, HIDDEN))[:, None]
        losses["sarcasm"] = 1.2 * binary_loss(logits + prior, truth, reduction="sum")

    if "emotions" in wanted:
        rows, truth, _ = wanted["emotions"]
        logits = nets.eifep.emotions(pooled[rows], emoji[rows])
        losses["emotions"] = 0.4 * binary_loss(logits, truth, reduction="sum")

    if "main_emotion" in wanted:
        (rows, truth), four = wanted["main_emotion"], list(map(EMOTIONS.index, MAIN_EMOTIONS))
        logits = nets.eifep.emotions(pooled[rows], emoji[rows])[:, four]
        losses["main_emotion"] = 0.15 * binary_loss(logits, truth, reduction="sum")

    if "emoji" in wanted:
        rows, truth, _ = wanted["emoji"]
        logits = nets.eifep.predict(pooled[rows], nets.emoji_graph())
        losses["emoji"] = 0.4 * binary_loss(logits, truth, reduction="sum")

    return losses | aspect_losses(nets, targets, states, mask, emoji)


def aspect_losses(
    nets: Networks, targets: Targets, states: Tensor, mask: Tensor, emoji: Tensor
) -> Losses:
    if "spans" not in targets:
        return {}
    rows, truth, weight = on_device(targets["spans"], mask.device)
    spans, polarity = nets.rebert(states.index_select(0, rows), mask[rows], emoji[rows], 0)
    losses = {"spans": 0.5 * binary_loss(spans, truth.float(), weight.float(), reduction="sum")}
    if "polarity" in targets:
        among, spreads, prior, chances = on_device(targets["polarity"], mask.device)
        logits = (polarity.index_select(0, among) * spreads[..., None]).sum(1) + prior
        losses["polarity"] = 0.7 * cross_entropy(logits, chances, reduction="sum")
    return losses

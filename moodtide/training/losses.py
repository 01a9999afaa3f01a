"""What each model is asked to get right. Every loss is a sum over the posts that have its label."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as binary_loss
from torch.nn.functional import cross_entropy

from moodtide.inference.tokens import MAX_SPAN
from moodtide.schemas.labels import EMOTIONS, EXTRACTED_KINDS
from moodtide.training.batches import Item
from moodtide.training.corpora.emoji import LABELS
from moodtide.training.corpora.example import MAIN_EMOTIONS, Example, Task, certain
from moodtide.training.networks import Networks
from moodtide.training.networks.layers import HIDDEN, mean_pool
from moodtide.training.priors import Prior

Losses = dict[str, Tensor]


def multi_hot(examples: Sequence[Example]) -> Tensor:
    return torch.tensor([[float(label in row.emoji) for label in LABELS] for row in examples])


def text_losses(
    nets: Networks,
    items: Sequence[Item],
    states: Tensor,
    mask: Tensor,
    emoji: Tensor,
    priors: dict[str, Prior],
) -> Losses:
    losses: Losses = {}
    pooled = mean_pool(states, mask)

    def having(task: Task) -> tuple[list[int], Tensor, Tensor]:
        """The rows with something to learn, their chances, and their corpora's shares."""
        chances = [item.example.chances(task) for item in items]
        rows = [at for at, each in enumerate(chances) if each]
        shares = [priors[items[at].corpus].logits[task].tolist() for at in rows]
        return rows, mask.new_tensor([chances[at] for at in rows]), mask.new_tensor(shares)

    rows, truth, prior = having("sentiment")
    if rows:
        h, m = states[rows], mask[rows]
        for name, weight, logits in (
            ("tcnn", 0.5, nets.tcnn(h, m)),
            ("cae_emo", 0.6, nets.cae_emo(h, m, emoji[rows])[0]),
        ):
            losses[name] = weight * cross_entropy(logits + prior, truth, reduction="sum")

    (ironic, irony, odds), none = having("sarcastic"), mask.new_zeros(1, HIDDEN)
    if rows or ironic:
        tower = nets.mirm.tower(states, mask)
    if rows:
        logits = nets.mirm_text_sentiment(tower[rows]) + prior
        losses["mirm_sentiment"] = 0.1 * cross_entropy(logits, truth, reduction="sum")
    if ironic:
        logits = nets.mirm.fuse(tower[ironic], emoji[ironic], none)[:, None] + odds
        losses["sarcasm"] = 1.2 * binary_loss(logits, irony, reduction="sum")

    rows, truth, _ = having("emotions")
    if rows:
        logits = nets.eifep.emotions(pooled[rows], emoji[rows])
        losses["emotions"] = 0.4 * binary_loss(logits, truth, reduction="sum")

    if rows := [at for at, item in enumerate(items) if item.example.main_emotion is not None]:
        four = list(map(EMOTIONS.index, MAIN_EMOTIONS))
        logits = nets.eifep.emotions(pooled[rows], emoji[rows])[:, four]
        felt = [[items[at].example.main_emotion == each for each in MAIN_EMOTIONS] for at in rows]
        losses["main_emotion"] = 0.15 * binary_loss(logits, mask.new_tensor(felt), reduction="sum")

    if rows := [at for at, item in enumerate(items) if item.example.emoji]:
        logits = nets.eifep.predict(pooled[rows], nets.emoji_graph())
        truth = multi_hot([items[at].example for at in rows]).to(mask.device)
        losses["emoji"] = 0.4 * binary_loss(logits, truth, reduction="sum")

    if rows := [
        at for at, item in enumerate(items) if item.example.spans or item.example.exhaustive
    ]:
        targets = torch.stack([priors[items[at].corpus].targets for at in rows]).to(mask.device)
        losses |= aspect_losses(
            nets, [items[at] for at in rows], states[rows], mask[rows], emoji[rows], targets
        )
    return losses


def aspect_losses(
    nets: Networks,
    items: Sequence[Item],
    states: Tensor,
    mask: Tensor,
    emoji: Tensor,
    target_prior: Tensor,
) -> Losses:
    spans, polarity = nets.rebert(states, mask, emoji, 0)
    truth, weight = np.zeros((2, *spans.shape), np.float32)
    judged = []  # a span's row, each token's share in it, whether it is a target, weighted chances
    for row, item in enumerate(items):
        window, example = item.window, item.example
        # Chinese names are model-labelled, and count for less.
        trust = 0.3 if item.corpus.startswith("ewect") else 1.0
        if example.exhaustive:
            closes = torch.tensor(window.closes + [False] * (MAX_SPAN - 1)).unfold(0, MAX_SPAN, 1)
            possible = torch.tensor(window.opens)[:, None] & closes
            weight[row, : len(possible), :, EXTRACTED_KINDS.index(example.exhaustive)] = (
                possible * trust
            )
        for span in example.spans:
            tokens = window.covering(span.start, span.end)
            if not tokens:
                continue
            first, width = tokens[0], tokens[-1] - tokens[0]
            if span.kind is None:
                weight[row, first : tokens[-1] + 1] *= truth[row, first : tokens[-1] + 1]
            elif span.kind != "target" and width < MAX_SPAN:
                # An aspect of one kind is also known not to be of the other.
                weight[row, first, width] = weight[row, first, width].clip(min=0.3 * span.chance)
                truth[row, first, width, EXTRACTED_KINDS.index(span.kind)] = span.chance
                weight[row, first, width, EXTRACTED_KINDS.index(span.kind)] = max(trust, 0.5)
            if sides := span.shares or (span.polarity is not None and certain(span.polarity)):
                share = 0.4 if span.kind == "target" else trust * span.chance
                spread = np.bincount(tokens, minlength=mask.shape[1]) / len(tokens)
                judged.append((row, spread, span.kind == "target", share * np.array(sides)))
    missed = binary_loss(spans, mask.new_tensor(truth), mask.new_tensor(weight), reduction="sum")
    if not judged:
        return {"spans": 0.5 * missed}
    rows, spreads, targeted, wanted = (
        mask.new_tensor(np.array(c)) for c in zip(*judged, strict=True)
    )
    logits = (polarity[rows.long()] * spreads[..., None]).sum(1)
    logits = logits + targeted[:, None] * target_prior[rows.long()]
    return {"spans": 0.5 * missed, "polarity": 0.7 * cross_entropy(logits, wanted, reduction="sum")}

"""What each model is asked to get right. Every loss is a sum over the posts that have its label."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as binary_loss
from torch.nn.functional import cross_entropy

from moodtide.inference.tokens import MAX_SPAN
from moodtide.schemas.labels import EXTRACTED_KINDS
from moodtide.training.batches import Item
from moodtide.training.corpora.emoji import LABELS
from moodtide.training.corpora.example import Corpus, Example
from moodtide.training.networks import Networks
from moodtide.training.networks.layers import HIDDEN, mean_pool

Losses = dict[str, Tensor]


def class_shares(corpora: dict[str, Corpus]) -> dict[str, Tensor]:
    """Each corpus's log sentiment shares, log-odds of sarcasm, and log shares of targets (7).

    Added to the logits in training, they leave the model itself free of any corpus's shares, and
    a corpus with no neutral posts says nothing against neutral.
    """

    def logs(counts: Counter[Any], classes: Iterable[object]) -> Tensor:
        return torch.tensor([counts[each] + 0.01 for each in classes]).log().log_softmax(0)

    shares = {}
    for name, corpus in corpora.items():
        moods = Counter(row.sentiment for row in corpus.train)
        ironic = Counter(row.sarcastic for row in corpus.train)
        spans = (span for row in corpus.train for span in row.spans)
        sides = Counter(span.polarity for span in spans if span.kind == "target")
        odds = logs(ironic, (True, False))
        shares[name] = torch.cat(
            [logs(moods, range(3)), odds[:1] - odds[1:], logs(sides, range(3))]
        )
    return shares


def multi_hot(examples: Sequence[Example]) -> Tensor:
    return torch.tensor([[float(label in row.emoji) for label in LABELS] for row in examples])


def text_losses(
    nets: Networks,
    items: Sequence[Item],
    states: Tensor,
    mask: Tensor,
    emoji: Tensor,
    shares: dict[str, Tensor],
) -> Losses:
    losses: Losses = {}
    device = states.device
    prior = torch.stack([shares[item.corpus] for item in items]).to(device)

    def having(label: Callable[[Example], object]) -> tuple[list[int], Tensor]:
        values = {at: label(item.example) for at, item in enumerate(items)}
        rows = [at for at, value in values.items() if value is not None]
        return rows, torch.tensor([values[at] for at in rows], device=device)

    rows, truth = having(lambda example: example.sentiment)
    if rows:
        h, m = states[rows], mask[rows]
        for name, weight, logits in (
            ("tcnn", 0.5, nets.tcnn(h, m)),
            ("cae_emo", 0.6, nets.cae_emo(h, m, emoji[rows])[0]),
            ("mirm_sentiment", 0.1, nets.mirm_text_sentiment(nets.mirm.tower(h, m))),
        ):
            losses[name] = weight * cross_entropy(logits + prior[rows, :3], truth, reduction="sum")

    rows, truth = having(lambda example: example.sarcastic)
    if rows:
        logits = nets.mirm(states[rows], mask[rows], emoji[rows], states.new_zeros(1, HIDDEN))
        losses["sarcasm"] = 1.2 * binary_loss(
            logits + prior[rows, 3], truth.float(), reduction="sum"
        )

    rows, truth = having(lambda example: example.emotions)
    if rows:
        logits = nets.eifep.emotions(mean_pool(states[rows], mask[rows]), emoji[rows])
        losses["emotions"] = 0.4 * binary_loss(logits, truth.float(), reduction="sum")

    if rows := [at for at, item in enumerate(items) if item.example.emoji]:
        logits = nets.eifep.predict(mean_pool(states[rows], mask[rows]), nets.emoji_graph())
        truth = multi_hot([items[at].example for at in rows]).to(device)
        losses["emoji"] = 0.4 * binary_loss(logits, truth, reduction="sum")

    if rows := [
        at for at, item in enumerate(items) if item.example.spans or item.example.exhaustive
    ]:
        losses |= aspect_losses(
            nets, [items[at] for at in rows], states[rows], mask[rows], emoji[rows], prior[rows, 4:]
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
    truth, weight = torch.zeros(spans.shape), torch.zeros(spans.shape)
    wrong_side = states.new_zeros(())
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
                weight[row, first, width] = weight[row, first, width].clamp(min=0.3 * span.chance)
                truth[row, first, width, EXTRACTED_KINDS.index(span.kind)] = span.chance
                weight[row, first, width, EXTRACTED_KINDS.index(span.kind)] = max(trust, 0.5)
            if (side := span.shares or span.polarity) is not None:
                share = 0.4 if span.kind == "target" else trust * span.chance
                logits = polarity[row, tokens].mean(0) + (span.kind == "target") * target_prior[row]
                wrong_side += share * cross_entropy(logits, torch.tensor(side, device=mask.device))
    missed = binary_loss(spans, truth.to(spans.device), weight.to(spans.device), reduction="sum")
    return {"spans": 0.5 * missed, "polarity": 0.7 * wrong_side}

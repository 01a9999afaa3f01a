"""Gives every emoji its emotions, and teaches the layers that read emoji. The encoder is frozen."""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as binary_loss
from torch.nn.functional import cross_entropy, normalize

from moodtide.inference.bundle import EmojiTable
from moodtide.training.batches import Item, by_length, encode
from moodtide.training.corpora.emoji_labels import LABELS
from moodtide.training.corpora.example import Corpus, Example
from moodtide.training.features import States
from moodtide.training.loop import optimise
from moodtide.training.losses import Losses, text_losses
from moodtide.training.networks import Networks
from moodtide.training.networks.layers import EMOJI_WIDTH, GLYPH_CODE, mean_pool
from moodtide.training.priors import class_shares
from moodtide.training.recipe import Recipe
from moodtide.training.targets import targets_of

_PREDICTION_SHARES = {"emoji_tweets": 0.7, "emoji_weibo": 0.2, "tweeteval_emoji": 0.1}
_LABELLED = "emotions", "isarcasm", "ciron", "tweeteval", "ewect_virus", "weibo2018"
_BATCH_TOKENS = 1200
_POSTS_PER_EMOJI = 30
_PRIOR_POSTS = 3  # a rare emoji is drawn toward the average by this many posts


@dataclass(frozen=True)
class Usage:
    """How each emoji is used, by row of the table. Model-labelled, but for E-c and the ranking."""

    posts: Tensor  # N
    emotions: Tensor  # N, 11: the chance of each
    lift: Tensor  # N, 11: log of that over the average post's
    mood: Tensor  # N, 3: log-probabilities of the sentiments


def learn_emoji(
    nets: Networks,
    tokenizer: Tokenizer,
    codes: dict[str, Tensor],
    ranking: dict[str, list[int]],
    corpora: dict[str, Corpus],
    recipe: Recipe,
    work: Path,
) -> EmojiTable:
    random = Random(recipe.seed)
    items = [*_choose_posts(corpora, tokenizer, codes, recipe, random)]
    random.shuffle(items)
    items.append(encode("emotions", Example(""), tokenizer, ()))  # the text of an emoji-only post
    states = States(nets, items)
    usage = _usage(nets, items, states, list(codes), ranking)
    rows = torch.cat([torch.stack(list(codes.values())), 2 * usage.lift], 1)
    table = EmojiTable(list(codes), rows.half().float().numpy())

    device = next(nets.parameters()).device
    labels = [table.index[label] for label in LABELS]
    nets.emoji_graph.distributions.copy_(normalize(usage.emotions[labels], 1))
    shares = class_shares(corpora)

    def losses_of(batch: list[int]) -> Losses:
        posts = [items[at] for at in batch]
        own = torch.from_numpy(np.stack([table.vector(post.emoji) for post in posts])).to(device)
        losses = text_losses(nets, targets_of(posts, shares), *states[batch], own)
        return losses | _borrowed_emoji_losses(
            nets, *states[batch], states[[len(items) - 1]], rows, usage
        )

    readers = nets.cae_emo.emoji, nets.eifep.emotion_emoji, nets.rebert.emoji
    predictor = nets.emoji_graph, nets.eifep.text, nets.eifep.classify, nets.mirm.emoji
    trained = [(each, 3e-3) for each in readers] + [(each, 4e-4) for each in predictor]
    batches = [batch for _ in range(2) for batch in by_length(items, _BATCH_TOKENS, random)]
    optimise(work / "emoji.pt", nets, trained, batches, losses_of, recipe.seed)
    with torch.no_grad():
        nets.eifep.embeddings.copy_(nets.emoji_graph())
    return table


def _choose_posts(
    corpora: dict[str, Corpus],
    tokenizer: Tokenizer,
    known: dict[str, Tensor],
    recipe: Recipe,
    random: Random,
) -> list[Item]:
    """A fair sample for the predictor, labelled posts with emoji, and posts of rare emoji."""
    budget = recipe.scaled(recipe.emoji_posts)
    chosen: list[Item] = []
    spare: list[Item] = []
    for name in *_PREDICTION_SHARES, *_LABELLED:
        pool = random.sample(corpora[name].train, len(corpora[name].train))[: 8 * budget]
        if name in _LABELLED:
            pool = [row for row in pool if len(row.text) <= 160 and not row.text.isascii()]
        items = [encode(name, row, tokenizer, known) for row in pool]
        if name in _LABELLED:
            items = [item for item in items if item.emoji and len(item.window.ids) <= 64]
        count = round(budget * _PREDICTION_SHARES.get(name, 0.07)) + 1
        chosen += items[:count]
        spare += items[count:]
    seen = Counter(key for item in chosen for key in set(item.emoji))
    most = len(chosen) + budget
    for item in spare:
        rare = any(seen[key] < _POSTS_PER_EMOJI and key in known for key in item.emoji)
        if rare and len(set(item.emoji)) <= 3 and len(chosen) < most:
            seen.update(set(item.emoji))
            chosen.append(
                replace(item, example=Example(item.example.text))
            )  # no fair sample: no labels
    return chosen


@torch.no_grad()
def _usage(
    nets: Networks,
    items: list[Item],
    states: States,
    keys: list[str],
    ranking: dict[str, list[int]],
) -> Usage:
    """Run the emotion and sentiment layers over the words that go with each emoji."""
    index = {key: at for at, key in enumerate(keys)}
    sums = torch.zeros(len(keys), 1 + 11 + 3)
    for batch in by_length(items, 4000, Random(0)):
        h, mask = states[batch]
        none = h.new_zeros(1, EMOJI_WIDTH)
        felt = nets.eifep.emotions(mean_pool(h, mask), none).sigmoid().cpu()
        moods = nets.cae_emo(h, mask, none)[0].softmax(1).cpu()
        for at, emotions, mood in zip(batch, felt, moods, strict=True):
            gold = items[at].example.emotions
            row = torch.cat([torch.ones(1), torch.tensor(gold) if gold else emotions, mood])
            held = [index[key] for key in set(items[at].emoji) if key in index]
            sums[held] += row / max(len(held), 1) ** 0.5
    posts, felt, moods = sums.split([1, 11, 3], 1)
    average = felt.sum(0) / posts.sum()
    emotions = (felt + _PRIOR_POSTS * average) / (posts + _PRIOR_POSTS)
    by_words = normalize(moods + _PRIOR_POSTS / 3, 1)
    # People labelled the ranking's tweets with the emoji in view, so it is a second witness.
    counts = torch.tensor([ranking.get(key, [0, 0, 0]) for key in keys])
    by_people = normalize(counts + 20 * by_words, 1)
    mood = (by_words * by_people).log().log_softmax(1)
    return Usage(posts[:, 0], emotions, (emotions / average).log(), mood)


def _borrowed_emoji_losses(
    nets: Networks,
    h: Tensor,
    mask: Tensor,
    empty: tuple[Tensor, Tensor],
    rows: Tensor,
    usage: Usage,
) -> Losses:
    """Few labelled posts hold emoji, so lend each post one, and ask for Bayes' rule.

    Some come without emotions, like an emoji that no post held, and leave the glyph to speak.
    """
    drawn = torch.multinomial(usage.posts.clamp(max=100), len(h), replacement=True)
    emoji, mood, lift = (each[drawn].to(h.device) for each in (rows, usage.mood, usage.lift))
    emoji[torch.rand(len(h)) < 0.1, GLYPH_CODE:] = 0
    none, pooled, blank = torch.zeros_like(emoji), mean_pool(h, mask), mean_pool(*empty)
    with torch.no_grad():
        sentiment = (nets.cae_emo(h, mask, none)[0] + mood).softmax(1)
        polarity = (nets.rebert.polarity(h, mask, none) + mood[:, None] / 2).softmax(2)
        feelings = (nets.eifep.emotions(pooled, none) + lift).sigmoid()
        alone = (usage.emotions[drawn].to(h.device).logit() + lift).sigmoid()
    joint, by_itself = nets.cae_emo(h, mask, emoji)
    by_token = cross_entropy(nets.rebert.polarity(h, mask, emoji).mT, polarity.mT, reduction="none")
    return {
        "lent_sentiment": cross_entropy(joint, sentiment, reduction="sum")
        + cross_entropy(by_itself, mood.exp(), reduction="sum"),
        "lent_polarity": mean_pool(by_token[..., None], mask).sum(),
        "lent_emotions": 0.3
        * binary_loss(nets.eifep.emotions(pooled, emoji), feelings, reduction="sum")
        + 0.3 * binary_loss(nets.eifep.emotions(blank, emoji), alone, reduction="sum"),
    }

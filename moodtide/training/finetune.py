"""The text encoder and every text layer learn from posts of all tasks at once."""

from collections.abc import Container
from pathlib import Path
from random import Random

import torch
from tokenizers import Tokenizer
from torch import nn
from tqdm import tqdm

from moodtide.training.augment import Augmenter
from moodtide.training.batches import Item, by_length, encode, token_ids
from moodtide.training.corpora.example import Corpus, Example
from moodtide.training.loop import optimise
from moodtide.training.losses import Losses, class_shares, text_losses
from moodtide.training.networks import Networks
from moodtide.training.networks.layers import EMOJI_WIDTH
from moodtide.training.recipe import Recipe


def schedule(
    corpora: dict[str, Corpus], passes: dict[str, float], recipe: Recipe
) -> list[tuple[str, Example]]:
    """Each corpus's passes, spread evenly over the run."""
    random, parts = Random(recipe.seed), []
    for name, times in passes.items():
        pool = corpora[name].train
        count = round(len(pool) * times * recipe.scale)
        drawn: list[Example] = []
        while len(drawn) < count:
            drawn += random.sample(pool, len(pool))
        parts.append([(name, row) for row in drawn[:count]])
    return interleave(parts, random)


def interleave(parts: list[list[tuple[str, Example]]], random: Random) -> list[tuple[str, Example]]:
    timed = [
        ((at + random.random()) / len(part), post) for part in parts for at, post in enumerate(part)
    ]
    return [post for _, post in sorted(timed, key=lambda entry: entry[0])]


def finetune(
    nets: Networks,
    tokenizer: Tokenizer,
    emoticons: Container[str],
    corpora: dict[str, Corpus],
    posts: list[tuple[str, Example]],
    recipe: Recipe,
    checkpoint: Path,
) -> None:
    random = Random(recipe.seed)
    augment = Augmenter(corpora, random)
    items = [
        encode(name, augment(name, example), tokenizer, emoticons)
        for name, example in tqdm(posts, "Preparing posts", mininterval=2)
    ]
    batches = [[items[at] for at in rows] for rows in by_length(items, recipe.batch_tokens, random)]
    shares = class_shares(corpora)
    device = next(nets.parameters()).device

    def losses_of(batch: list[Item]) -> Losses:
        ids, mask = token_ids(batch, device)
        no_emoji = torch.zeros(len(batch), EMOJI_WIDTH, device=device)  # they come in a later stage
        return text_losses(nets, batch, nets.text_encoder(ids, mask), mask, no_emoji, shares)

    layers = nets.text_encoder.get_submodule("model.encoder.layer")
    encoder = nn.ModuleList(list(layers.children())[recipe.frozen_layers :])
    for name, module in encoder.named_modules():
        if name.endswith("output.dropout") and isinstance(module, nn.Dropout):
            module.p = recipe.dropout  # not in attention, where it is slow on a CPU
    heads = nets.eifep, nets.emoji_graph, nets.cae_emo, nets.tcnn, nets.mirm, nets.rebert
    rates = [
        (encoder, recipe.encoder_rate),
        (nn.ModuleList([*heads, nets.mirm_text_sentiment]), recipe.head_rate),
    ]
    optimise(checkpoint, nets, rates, batches, losses_of, recipe.seed)

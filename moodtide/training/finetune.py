"""The text encoder and every text layer learn from posts of all tasks at once."""

import math
from collections.abc import Container
from itertools import islice
from pathlib import Path
from random import Random

import torch
from tokenizers import Tokenizer
from torch import nn
from tqdm import tqdm

from moodtide.training.augment import Augmenter
from moodtide.training.batches import Item, by_length, encode, token_ids
from moodtide.training.corpora.example import Corpus, Posts
from moodtide.training.hardware import fast_products
from moodtide.training.loop import optimise
from moodtide.training.losses import Losses, text_losses
from moodtide.training.networks import Networks
from moodtide.training.networks.layers import EMOJI_WIDTH
from moodtide.training.priors import class_shares
from moodtide.training.recipe import Recipe


def schedule(corpora: dict[str, Corpus], passes: dict[str, float], recipe: Recipe) -> Posts:
    """Each corpus's passes, spread evenly over the run, and varied anew at each reading."""
    random = Random(recipe.seed)
    parts = [
        draw([(name, row) for row in corpora[name].train], times * recipe.scale, random)
        for name, times in passes.items()
    ]
    augment = Augmenter(corpora, random)
    return [(name, augment(name, row)) for name, row in interleave(parts, random)]


def typical(
    corpora: dict[str, Corpus], tokenizer: Tokenizer, emoticons: Container[str]
) -> list[Item]:
    """About 1,500 posts of every corpus, to measure the encoder's activations on."""
    few = Recipe(scale=0.008)
    return [encode(*post, tokenizer, emoticons) for post in schedule(corpora, few.passes, few)]


def draw(pool: Posts, times: float, random: Random) -> Posts:
    """No post comes again before all have come."""
    rounds = (post for _ in range(math.ceil(times)) for post in random.sample(pool, len(pool)))
    return list(islice(rounds, round(len(pool) * times)))


def interleave(parts: list[Posts], random: Random) -> Posts:
    timed = [
        ((at + random.random()) / len(part), post) for part in parts for at, post in enumerate(part)
    ]
    return [post for _, post in sorted(timed, key=lambda entry: entry[0])]


def finetune(
    nets: Networks,
    tokenizer: Tokenizer,
    emoticons: Container[str],
    corpora: dict[str, Corpus],
    posts: Posts,
    recipe: Recipe,
    checkpoint: Path,
) -> None:
    random = Random(recipe.seed)
    items = [
        encode(*post, tokenizer, emoticons)
        for post in tqdm(posts, "Preparing posts", mininterval=2)
    ]
    batches = [[items[at] for at in rows] for rows in by_length(items, recipe.batch_tokens, random)]
    shares = class_shares(corpora)
    device = next(nets.parameters()).device

    def losses_of(batch: list[Item]) -> Losses:
        ids, mask = token_ids(batch, device)
        no_emoji = torch.zeros(len(batch), EMOJI_WIDTH, device=device)  # they come in a later stage
        with fast_products(device):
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

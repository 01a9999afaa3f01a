"""The text encoder and every text layer learn from posts of all tasks at once."""

import math
from collections.abc import Container
from functools import partial
from itertools import chain, islice
from pathlib import Path
from random import Random

import numpy as np
from tokenizers import Tokenizer
from torch import nn

from moodtide.training.augment import Augmenter
from moodtide.training.batches import Item, encode, token_ids
from moodtide.training.corpora.example import Corpus, Posts
from moodtide.training.hardware import fast_products
from moodtide.training.loop import optimise
from moodtide.training.losses import Losses, text_losses
from moodtide.training.networks import Networks
from moodtide.training.networks.layers import EMOJI_WIDTH
from moodtide.training.priors import class_shares
from moodtide.training.recipe import Recipe
from moodtide.training.stretches import Lines, batches_in, stretches
from moodtide.training.targets import targets_of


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


def draw[T](pool: list[T], times: float, random: Random) -> list[T]:
    """No post comes again before all have come."""
    rounds = (post for _ in range(math.ceil(times)) for post in random.sample(pool, len(pool)))
    return list(islice(rounds, round(len(pool) * times)))


def interleave[T](parts: list[list[T]], random: Random) -> list[T]:
    """Each part keeps its order, and is spread evenly."""
    jitter = np.random.default_rng(random.getrandbits(32)).random
    times = [(np.arange(len(part)) + jitter(len(part))) / max(len(part), 1) for part in parts]
    posts = list(chain(*parts))
    return [posts[at] for at in np.concatenate([[], *times]).argsort().tolist()]


def finetune(
    nets: Networks,
    tokenizer: Tokenizer,
    emoticons: Container[str],
    corpora: dict[str, Corpus],
    posts: Lines,
    recipe: Recipe,
    checkpoint: Path,
) -> None:
    shares, device = class_shares(corpora), next(nets.parameters()).device

    def losses_of(batch: list[Item]) -> Losses:
        targets, (ids, mask) = targets_of(batch, shares), token_ids(batch, device)
        no_emoji = mask.new_zeros(len(mask), EMOJI_WIDTH)  # they come in a later stage
        with fast_products(device):
            return text_losses(nets, targets, nets.text_encoder(ids, mask), mask, no_emoji)

    layers = nets.text_encoder.get_submodule("model.encoder.layer")
    unfrozen = nn.ModuleList(list(layers.children())[recipe.frozen_layers :])
    encoder = unfrozen if recipe.frozen_layers else nets.text_encoder
    for name, module in encoder.named_modules():
        if name.endswith("output.dropout") and isinstance(module, nn.Dropout):
            module.p = recipe.dropout  # not in attention, where it is slow on a CPU
    heads = nets.eifep, nets.emoji_graph, nets.cae_emo, nets.tcnn, nets.mirm, nets.rebert
    rates = [
        (encoder, recipe.encoder_rate),
        (nn.ModuleList([*heads, nets.mirm_text_sentiment]), recipe.head_rate),
    ]
    rounds = stretches(posts, recipe.batch_tokens)
    batch = partial(
        batches_in, tokenizer=tokenizer, emoticons=emoticons, tokens=recipe.batch_tokens
    )
    optimise(checkpoint, nets, rates, rounds, losses_of, recipe.seed, batch)

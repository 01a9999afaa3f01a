"""The long stage, which is the only one that changes the text encoder."""

from collections.abc import Container
from pathlib import Path
from random import Random

from tokenizers import Tokenizer

from moodtide.training.corpora.example import Corpus
from moodtide.training.finetune import finetune, interleave, schedule, typical
from moodtide.training.narrowing import narrow, shorten
from moodtide.training.networks import Networks
from moodtide.training.recipe import Recipe
from moodtide.training.stretches import pack
from moodtide.training.teacher import lessons


def learn_text(
    nets: Networks,
    tokenizer: Tokenizer,
    emoticons: Container[str],
    corpora: dict[str, Corpus],
    recipe: Recipe,
    work: Path,
) -> None:
    if recipe.layers:
        shorten(nets.text_encoder, recipe.layers)
    if recipe.feed_forward:
        narrow(nets.text_encoder, typical(corpora, tokenizer, emoticons), recipe.feed_forward)
    if recipe.pretraining:
        posts = [pack(*post) for post in schedule(corpora, recipe.pretraining, recipe)]
        finetune(nets, tokenizer, emoticons, corpora, posts, recipe, work / "pretraining.pt")
    parts = [[pack(*post) for post in schedule(corpora, recipe.passes, recipe)]]
    for at, teacher in enumerate(recipe.teachers):
        parts += lessons(teacher, corpora, emoticons, recipe, work / f"teacher{at + 1}.pt")
    posts = interleave(parts, Random(recipe.seed))
    finetune(nets, tokenizer, emoticons, corpora, posts, recipe, work / "finetune.pt")

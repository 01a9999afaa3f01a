"""The long stage, which is the only one that changes the text encoder."""

from collections.abc import Container
from pathlib import Path
from random import Random

from tokenizers import Tokenizer

from moodtide.training.batches import encode
from moodtide.training.corpora.example import Corpus
from moodtide.training.finetune import finetune, interleave, schedule
from moodtide.training.narrowing import narrow, shorten
from moodtide.training.networks import Networks
from moodtide.training.recipe import Recipe
from moodtide.training.teacher import model_labelled

_NARROWING_SCALE = 0.008  # of the default passes: about 1,500 posts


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
        few = Recipe(seed=recipe.seed, scale=_NARROWING_SCALE)
        items = [encode(*post, tokenizer, emoticons) for post in schedule(corpora, few.passes, few)]
        narrow(nets.text_encoder, items, recipe.feed_forward)
    if posts := schedule(corpora, recipe.pretraining, recipe):
        finetune(nets, tokenizer, emoticons, corpora, posts, recipe, work / "pretraining.pt")
    posts = schedule(corpora, recipe.passes, recipe)
    if teacher := recipe.teacher:
        taught = model_labelled(teacher, corpora, emoticons, recipe, work)
        posts = interleave([posts, taught * teacher.readings], Random(recipe.seed))
    finetune(nets, tokenizer, emoticons, corpora, posts, recipe, work / "finetune.pt")

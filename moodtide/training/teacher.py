"""Few posts have their entities labelled. A larger encoder learns from those, and labels more."""

from collections.abc import Container, Iterator
from dataclasses import replace
from pathlib import Path
from random import Random

import torch
from pydantic import TypeAdapter
from torch import Tensor
from tqdm import tqdm

from moodtide.inference.tokens import Window
from moodtide.schemas.labels import EXTRACTED_KINDS
from moodtide.training import pretrained
from moodtide.training.batches import by_length, encode, token_ids
from moodtide.training.corpora.example import Corpus, Example, Span
from moodtide.training.finetune import finetune, schedule
from moodtide.training.networks.layers import EMOJI_WIDTH
from moodtide.training.recipe import Recipe, Teacher

Posts = list[tuple[str, Example]]  # each with its corpus
_POSTS = TypeAdapter(Posts)
_LEAST_CHANCE = 0.04
_HINT = 0.7  # a post's own label doubles the odds that an entity in it has the same


def model_labelled(
    teacher: Teacher,
    corpora: dict[str, Corpus],
    emoticons: Container[str],
    recipe: Recipe,
    work: Path,
) -> Posts:
    """Posts with the teacher's entities beside their own labels."""
    saved = work / "taught.json"
    if saved.exists():
        return _POSTS.validate_json(saved.read_bytes())
    own = Recipe(scale=recipe.scale).model_copy(update=teacher.model_dump())
    nets, tokenizer = pretrained.start(own, corpora, emoticons, images=False)
    device = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    lessons = schedule(corpora, teacher.passes, own)
    finetune(nets.to(device), tokenizer, emoticons, corpora, lessons, own, work / "teacher.pt")

    posts = schedule(corpora, teacher.labels, recipe)
    items = [encode(name, row, tokenizer, emoticons) for name, row in posts]
    for batch in tqdm(by_length(items, 1500, Random(0)), "Labelling", mininterval=2):
        ids, mask = token_ids([items[at] for at in batch], device)
        with torch.no_grad():
            states = nets.text_encoder(ids, mask)
            spans, polarity = nets.rebert(states, mask, states.new_zeros(1, EMOJI_WIDTH), 0)
        chances = spans[..., EXTRACTED_KINDS.index("entity")].sigmoid()
        for at, *scores in zip(batch, chances.cpu(), polarity.cpu(), strict=True):
            name, row = posts[at]
            found = _entities(items[at].window, row, *scores)
            posts[at] = name, replace(row, spans=(*row.spans, *found), exhaustive="entity")
    saved.with_suffix(".part").write_bytes(_POSTS.dump_json(posts))
    saved.with_suffix(".part").replace(saved)
    return posts


def _entities(window: Window, row: Example, chances: Tensor, polarity: Tensor) -> Iterator[Span]:
    """Every span with a chance, since doubt teaches too. A person's polarity is not overruled."""
    hint = torch.tensor([_HINT * (row.sentiment == side) for side in range(3)])
    for first, width in (chances > _LEAST_CHANCE).nonzero().tolist():
        last = first + width
        if window.allows(first, last):
            start, end = window.starts[first], window.ends[last]
            shares = tuple((polarity[first : last + 1].mean(0) + hint).softmax(0).tolist())
            labelled = any(start < span.end and span.start < end for span in row.spans)
            chance = float(chances[first, width])
            yield Span(start, end, "entity", None, chance, None if labelled else shares)

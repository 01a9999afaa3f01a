"""Labelled posts are few, and each has one task's label. A larger encoder fills in the rest."""

from collections import defaultdict
from collections.abc import Container, Iterator
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import get_args

import torch
from pydantic import TypeAdapter
from torch import Tensor
from tqdm import tqdm

from moodtide.schemas.labels import EXTRACTED_KINDS
from moodtide.training import pretrained
from moodtide.training.batches import Item, by_length, encode, token_ids
from moodtide.training.corpora.example import Chances, Corpus, Example, Posts, Span, Task, certain
from moodtide.training.finetune import draw, finetune, schedule
from moodtide.training.hardware import best_device, fast_products
from moodtide.training.loop import whole_or_not_at_all
from moodtide.training.networks import Networks
from moodtide.training.networks.layers import EMOJI_WIDTH, HIDDEN, mean_pool
from moodtide.training.priors import Prior, class_shares
from moodtide.training.recipe import Recipe, Teacher

_POSTS = TypeAdapter(Posts)
_OWN_SHARE = 0.35  # of a person's label, beside the teacher's; labels alone get learnt by heart
_LEAST_CHANCE = 0.04
_HINT = 0.7  # a post's own label doubles the odds that an entity in it has the same


def lessons(
    teacher: Teacher,
    corpora: dict[str, Corpus],
    emoticons: Container[str],
    recipe: Recipe,
    checkpoint: Path,
) -> list[Posts]:
    """The posts of each corpus that the teacher labels, as often as they are to be read."""
    saved = checkpoint.with_suffix(".json")
    if not saved.exists():
        with whole_or_not_at_all(saved) as file:
            posts = _model_labelled(teacher, corpora, emoticons, recipe, checkpoint)
            file.write_bytes(_POSTS.dump_json(posts))
    by_corpus: dict[str, Posts] = defaultdict(list)
    for post in _POSTS.validate_json(saved.read_bytes()):
        by_corpus[post[0]].append(post)
    random = Random(recipe.seed)
    return [draw(pool, teacher.readings.get(name, 1), random) for name, pool in by_corpus.items()]


def _model_labelled(
    teacher: Teacher,
    corpora: dict[str, Corpus],
    emoticons: Container[str],
    recipe: Recipe,
    checkpoint: Path,
) -> Posts:
    own = recipe.model_copy(update=teacher.model_dump(exclude={"labels", "readings"}))
    nets, tokenizer = pretrained.start(own, corpora, emoticons, images=False)
    studied = schedule(corpora, teacher.passes, own)
    finetune(nets.to(best_device()), tokenizer, emoticons, corpora, studied, own, checkpoint)

    known = [row for name in teacher.passes for row in corpora[name].train]
    tasks = {task for task in get_args(Task) if any(row.chances(task) for row in known)}
    knows_entities = any(row.exhaustive == "entity" for row in known)
    posts, priors = schedule(corpora, teacher.labels, recipe), class_shares(corpora)
    items = [encode(*post, tokenizer, emoticons) for post in posts]
    for batch in tqdm(by_length(items, 2000, Random(0)), "Labelling", mininterval=2):
        by_task, spans, polarity = _logits(nets, [items[at] for at in batch])
        for place, at in enumerate(batch):
            name, row = posts[at]
            row = with_taught(row, {task: by_task[task][place] for task in tasks}, priors[name])
            if knows_entities and not row.exhaustive:
                found = with_entities(items[at], spans[place], polarity[place], priors[name])
                row = replace(row, spans=tuple(found), exhaustive="entity")
            posts[at] = name, row
    return posts


@torch.no_grad()
def _logits(nets: Networks, items: list[Item]) -> tuple[dict[Task, Tensor], Tensor, Tensor]:
    """Of each task, of each span being an entity, and of each token's polarity."""
    ids, mask = token_ids(items, best_device())
    no_emoji, no_image = mask.new_zeros(1, EMOJI_WIDTH), mask.new_zeros(1, HIDDEN)
    with fast_products(mask.device):
        h = nets.text_encoder(ids, mask)
        spans, polarity = nets.rebert(h, mask, no_emoji, 0)
        by_task: dict[Task, Tensor] = {
            "sentiment": (nets.tcnn(h, mask) + nets.cae_emo(h, mask, no_emoji)[0]) / 2,
            "sarcastic": nets.mirm(h, mask, no_emoji, no_image)[:, None],
            "emotions": nets.eifep.emotions(mean_pool(h, mask), no_emoji),
        }
    entities = spans[..., EXTRACTED_KINDS.index("entity")].float().cpu()
    return {t: each.float().cpu() for t, each in by_task.items()}, entities, polarity.float().cpu()


def with_taught(row: Example, logits: dict[Task, Tensor], prior: Prior) -> Example:
    taught = {}
    for task, scores in logits.items():
        shifted = scores + prior.logits[task]
        chances = shifted.softmax(0) if task == "sentiment" else shifted.sigmoid()
        taught[task] = _blend(chances, row.chances(task))
    return replace(row, taught=taught)


def with_entities(item: Item, spans: Tensor, polarity: Tensor, prior: Prior) -> Iterator[Span]:
    """The post's targets, then every span with a chance of being an entity: doubt teaches too."""
    window, row, chances = item.window, item.example, spans.sigmoid()
    for span in row.spans:
        if span.polarity is not None and (tokens := window.covering(span.start, span.end)):
            sides = (polarity[tokens].mean(0) + prior.targets).softmax(0)
            yield replace(span, shares=_blend(sides, certain(span.polarity)))
    hint = torch.tensor([_HINT * (row.sentiment == side) for side in range(3)])
    for first, width in (chances > _LEAST_CHANCE).nonzero().tolist():
        last = first + width
        if window.allows(first, last):
            start, end = window.starts[first], window.ends[last]
            shares = _blend((polarity[first : last + 1].mean(0) + hint).softmax(0), None)
            labelled = any(start < span.end and span.start < end for span in row.spans)
            chance = float(chances[first, width])
            yield Span(start, end, "entity", None, chance, None if labelled else shares)


def _blend(teachers: Tensor, own: Chances | None) -> Chances:
    return tuple((teachers.lerp(torch.tensor(own), _OWN_SHARE) if own else teachers).tolist())

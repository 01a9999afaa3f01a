"""A teacher's logits as a post's labels."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from moodtide.inference.decode import sigmoid, softmax
from moodtide.schemas.labels import EXTRACTED_KINDS, Kind
from moodtide.training.batches import Item
from moodtide.training.corpora.example import Chances, Example, Span, Task, certain
from moodtide.training.priors import Prior

Logits = dict[str, NDArray[Any]]  # of each task, of the `spans`, and of each token's `polarity`
_OWN_SHARE = 0.35  # of a person's label, beside the teacher's; labels alone get learnt by heart
_LEAST_LOGIT = -3.2  # a chance of 4%
_HINT = 0.7  # a post's own label doubles the odds that an aspect in it has the same


class Subjects(NamedTuple):
    """What a teacher has learnt."""

    tasks: list[Task]
    kinds: list[Kind]


def model_labelled(item: Item, logits: Logits, subjects: Subjects, prior: Prior) -> Example:
    row, taught = item.example, {}
    for task in subjects.tasks:
        shifted: NDArray[Any] = logits[task] + prior.logits[task]
        chances = softmax(shifted) if task == "sentiment" else sigmoid(shifted)
        taught[task] = _blend(chances, row.chances(task))
    kinds = tuple(kind for kind in subjects.kinds if kind != row.exhaustive)
    spans = *_softened(item, logits, prior), *_found(item, logits, kinds)
    return replace(row, taught=taught, taught_kinds=kinds, spans=spans)


def _softened(item: Item, logits: Logits, prior: Prior) -> Iterator[Span]:
    """The post's own spans. A target's label is blended, as a task's is."""
    for span in item.example.spans:
        tokens = item.window.covering(span.start, span.end)
        if tokens and span.kind == "target" and span.polarity is not None:
            sides = softmax(logits["polarity"][tokens].mean(0) + prior.targets)
            span = replace(span, shares=_blend(sides, certain(span.polarity)))
        yield span


def _found(item: Item, logits: Logits, kinds: tuple[Kind, ...]) -> Iterator[Span]:
    """Every span with a chance of being an aspect: doubt teaches too."""
    window, row = item.window, item.example
    hint = [_HINT * (row.sentiment == side) for side in range(3)]
    for first, width, at in np.argwhere(logits["spans"] > _LEAST_LOGIT).tolist():
        last, kind = first + width, EXTRACTED_KINDS[at]
        if kind in kinds and window.allows(first, last):
            start, end = window.starts[first], window.ends[last]
            shares = _blend(softmax(logits["polarity"][first : last + 1].mean(0) + hint), None)
            labelled = any(start < span.end and span.start < end for span in row.spans)
            chance = round(float(sigmoid(logits["spans"][first, width, at])), 3)
            yield Span(start, end, kind, None, chance, None if labelled else shares)


def _blend(teachers: NDArray[Any], own: Chances | None) -> Chances:
    blended = teachers + _OWN_SHARE * (np.array(own) - teachers) if own else teachers
    return tuple(blended.astype(float).round(4).tolist())

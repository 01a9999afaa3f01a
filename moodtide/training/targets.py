"""A batch's labels as arrays."""

from collections.abc import Sequence
from typing import Any, get_args

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from moodtide.inference.bundle import Floats
from moodtide.inference.tokens import MAX_SPAN
from moodtide.schemas.labels import EXTRACTED_KINDS
from moodtide.training.batches import Item
from moodtide.training.corpora.example import MAIN_EMOTIONS, Task, certain
from moodtide.training.priors import Prior

# For each thing to be learnt: the rows that teach it, then what they say.
Targets = dict[str, tuple[NDArray[Any], ...]]


def targets_of(items: Sequence[Item], priors: dict[str, Prior]) -> Targets:
    """A task's rows come with their chances, and with their corpora's shares."""
    targets = aspect_targets(items, priors)
    for task in get_args(Task):
        chances = [item.example.chances(task) for item in items]
        if rows := [at for at, each in enumerate(chances) if each]:
            shares = [priors[items[at].corpus].logits[task] for at in rows]
            targets[task] = np.array(rows), _floats([chances[at] for at in rows]), _floats(shares)
    if rows := [at for at, item in enumerate(items) if item.example.main_emotion is not None]:
        felt = [[items[at].example.main_emotion == each for each in MAIN_EMOTIONS] for at in rows]
        targets["main_emotion"] = np.array(rows), _floats(felt)
    return targets


def aspect_targets(items: Sequence[Item], priors: dict[str, Prior]) -> Targets:
    """Each span's truth and weight, then the polarities. Only a `target` span needs a prior."""
    rows = [
        at
        for at, item in enumerate(items)
        if item.example.spans or item.example.exhaustive or item.example.taught_kinds
    ]
    length = max(len(item.window.ids) for item in items)
    truth, weight = np.zeros((2, len(rows), length, MAX_SPAN, len(EXTRACTED_KINDS)), np.float16)
    judged = []  # a span's row, each token's share in it, its prior, its weighted chances
    for row, item in enumerate(items[at] for at in rows):
        window, example = item.window, item.example
        # Chinese names are model-labelled, and count for less.
        trust = 0.3 if item.corpus.startswith("ewect") else 1.0
        closes = sliding_window_view(np.array(window.closes + [False] * (MAX_SPAN - 1)), MAX_SPAN)
        possible = np.array(window.opens)[:, None] & closes
        for at, kind in enumerate(EXTRACTED_KINDS):
            if kind == example.exhaustive or kind in example.taught_kinds:
                weight[row, : len(possible), :, at] = possible * trust
        for span in example.spans:
            tokens = window.covering(span.start, span.end)
            if not tokens:
                continue
            first, width = tokens[0], tokens[-1] - tokens[0]
            if span.kind is None:
                weight[row, first : tokens[-1] + 1] *= truth[row, first : tokens[-1] + 1]
            elif span.kind != "target" and width < MAX_SPAN:
                # An aspect of one kind is also known not to be of the other.
                weight[row, first, width] = np.maximum(weight[row, first, width], 0.3 * span.chance)
                cell = row, first, width, EXTRACTED_KINDS.index(span.kind)
                truth[cell], weight[cell] = max(truth[cell], span.chance), max(trust, 0.5)
            if sides := span.shares or (span.polarity is not None and certain(span.polarity)):
                named = span.kind == "target"
                share = 0.4 if named else trust * span.chance
                spread = np.bincount(tokens, minlength=length) / len(tokens)
                prior = priors[item.corpus].targets if named else (0, 0, 0)
                judged.append((row, spread, prior, [share * side for side in sides]))
    targets: Targets = {"spans": (np.array(rows), truth, weight)} if rows else {}
    if judged:
        among, *columns = zip(*judged, strict=True)
        targets["polarity"] = np.array(among), *map(_floats, columns)
    return targets


def _floats(rows: Sequence[Any]) -> Floats:
    return np.array(rows, np.float32)

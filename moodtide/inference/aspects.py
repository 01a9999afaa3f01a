"""From ReBERT's span and polarity logits to aspects of the original text."""

from bisect import bisect_left
from collections.abc import Iterator

import numpy as np

from moodtide.inference.bundle import Floats, Scaling
from moodtide.inference.decode import opinion, sigmoid, softmax
from moodtide.inference.graphs import WindowLogits
from moodtide.inference.tokens import Window
from moodtide.schemas.analysis import Aspect, Opinion
from moodtide.schemas.labels import EXTRACTED_KINDS, Kind


def best_spans(
    window: Window, logits: Floats, thresholds: dict[Kind, float]
) -> Iterator[tuple[int, int, Kind]]:
    """First token, last token and kind of the best spans that pass and do not overlap."""
    scores = sigmoid(logits)
    passing = np.argwhere(scores >= [thresholds[kind] for kind in EXTRACTED_KINDS]).tolist()
    taken: list[tuple[int, int]] = []
    for first, width, kind in sorted(passing, key=lambda at: -scores[tuple(at)]):
        last = first + width
        if window.allows(first, last):
            start, end = window.starts[first], window.ends[last]
            if not any(start < its_end and its_start < end for its_start, its_end in taken):
                taken.append((start, end))
                yield first, last, EXTRACTED_KINDS[kind]


def extract(
    text: str, window: Window, logits: WindowLogits, thresholds: dict[Kind, float], scaling: Scaling
) -> Iterator[Aspect]:
    for first, last, kind in best_spans(window, logits.spans, thresholds):
        view = opinion(softmax(scaling(logits.polarity[first : last + 1].mean(0))))
        yield _aspect(text, window.starts[first], window.ends[last], kind, view)


def with_targets(
    text: str,
    extracted: list[Aspect],
    spans: list[tuple[int, int]],
    windows: list[Window],
    logits: list[WindowLogits],
    whole_post: Opinion,
    scaling: Scaling,
) -> list[Aspect]:
    """Add an aspect for each target span, in the place of any extracted one that it overlaps."""
    if not spans:
        return extracted
    tokens = [
        (start, end, polarity)
        for window, scores in zip(windows, logits, strict=True)
        for start, end, polarity in zip(window.starts, window.ends, scores.polarity, strict=True)
        if start < end
    ]
    targeted = bytearray(len(text))
    aspects = []
    for start, end in spans:
        targeted[start:end] = b"\1" * (end - start)
        first = bisect_left(tokens, start + 1, key=lambda token: token[1])
        last = bisect_left(tokens, end, key=lambda token: token[0])
        rows: list[Floats] = [polarity for _, _, polarity in tokens[first:last]]
        # The encoder reads no emoji and no quoted words; the author's mood speaks for those.
        view = opinion(softmax(scaling(np.mean(rows, 0)))) if rows else whole_post
        aspects.append(_aspect(text, start, end, "target", view))
    return aspects + [each for each in extracted if not any(targeted[each.start : each.end])]


def _aspect(text: str, start: int, end: int, kind: Kind, view: Opinion) -> Aspect:
    score = view.scores[view.label]
    return Aspect(
        term=text[start:end], kind=kind, start=start, end=end, label=view.label, score=score
    )

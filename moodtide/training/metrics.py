"""Scores, in percent. A post that got no result counts as a wrong answer."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from sklearn import metrics

from moodtide.schemas.analysis import Aspect
from moodtide.schemas.labels import POLARITIES, Kind
from moodtide.training.corpora.example import Example


def macro_recall(truth: Sequence[Any], guesses: Sequence[Any]) -> float:
    return 100 * float(
        metrics.recall_score(truth, guesses, labels=sorted(set(truth)), average="macro")
    )


def macro_f1(truth: Sequence[Any], guesses: Sequence[Any]) -> float:
    return 100 * float(metrics.f1_score(truth, guesses, labels=sorted(set(truth)), average="macro"))


def share(flags: Iterable[bool]) -> float:
    return 100 * float(np.mean(list(flags)))


def accuracy(truth: Iterable[Any], guesses: Iterable[Any]) -> float:
    return share(one == other for one, other in zip(truth, guesses, strict=True))


def auc(truth: Sequence[Any], scores: Sequence[float]) -> float:
    return 100 * float(metrics.roc_auc_score(truth, scores))


def calibration_error(chances: Any, right: Any) -> float:
    """The expected gap between a stated chance and how often it came true, in ten bins."""
    chances, right = np.ravel(chances), np.ravel(right)
    gaps = np.bincount(np.minimum(chances * 10, 9).astype(int), chances - right)
    return 100 * float(np.abs(gaps).sum() / max(len(chances), 1))


def jaccard(truth: Any, guesses: Any) -> float:
    """SemEval-2018's multi-label accuracy."""
    return 100 * float(metrics.jaccard_score(truth, guesses, average="samples", zero_division=1))


def micro_f1(truth: Sequence[set[Any]], guesses: Sequence[set[Any]]) -> float:
    right = sum(len(one & other) for one, other in zip(truth, guesses, strict=True))
    return 200 * right / max(sum(map(len, truth)) + sum(map(len, guesses)), 1)


def joint_f1(examples: Sequence[Example], found: Iterable[Iterable[Aspect]], kind: Kind) -> float:
    """Span and polarity must both be exact. A leading @ or # is no part of either side's span."""
    truth = [{(span.start, span.end, span.polarity) for span in row.spans} for row in examples]
    guesses = [
        {
            (each.start + (each.term[0] in "@#"), each.end, POLARITIES.index(each.label))
            for each in aspects
            if each.kind == kind
        }
        for aspects in found
    ]
    return micro_f1(truth, guesses)

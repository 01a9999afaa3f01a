"""Class shares that are added to the logits in training.

They leave the model itself free of any corpus's shares, and a corpus with no neutral posts then
says nothing against neutral.
"""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.special import log_softmax

from moodtide.training.corpora.example import Corpus, Task


class Prior(NamedTuple):
    logits: dict[Task, tuple[float, ...]]
    targets: tuple[float, ...]  # of the polarity toward a target


def prior(sentiment: Iterable[float], sarcastic: float, targets: Iterable[float]) -> Prior:
    return Prior(
        {"sentiment": (*sentiment,), "sarcastic": (sarcastic,), "emotions": (0,), "emoji": (0,)},
        (*targets,),
    )


def class_shares(corpora: dict[str, Corpus]) -> dict[str, Prior]:
    return {name: _of(corpus) for name, corpus in corpora.items()}


def _of(corpus: Corpus) -> Prior:
    def logs(labels: Iterable[int | None]) -> list[float]:
        counts = Counter(labels)
        return list(map(float, log_softmax(np.log([counts[at] + 0.01 for at in range(3)]))))

    sincere, ironic, _ = logs(row.sarcastic for row in corpus.train)
    spans = (span for row in corpus.train for span in row.spans)
    return prior(
        logs(row.sentiment for row in corpus.train),
        ironic - sincere,
        logs(span.polarity for span in spans if span.kind == "target"),
    )

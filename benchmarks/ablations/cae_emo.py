"""Labelled posts that hold emoji, mostly from Weibo. A third of the emoji are kept out of training.

Only the glyph code is given, as in the paper: the bundle's emotions were learnt from every emoji.
"""

import unicodedata
from dataclasses import replace
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from benchmarks.ablations.trial import Frozen, Posts, Scores, Variants
from moodtide.inference.normaliser import normalise
from moodtide.training import metrics
from moodtide.training.corpora.example import bucket
from moodtide.training.networks.cae_emo import CaeEmo
from moodtide.training.networks.layers import GLYPH_CODE


def variants(frozen: Frozen) -> Variants:
    table, train, known, unseen, emoji = frozen.shipped.emoji, [], [], [], {}
    for name in "weibo2018", "ewect", "ewect_virus", "tweeteval":
        corpus = frozen.corpora[name]
        for row in corpus.train + corpus.test:
            if row.sentiment is None or len(row.text) > (90 if row.lang == "zh" else 160):
                continue
            if keys := table.known(normalise(row.text, table).emoji):
                emoji[row.text], held = keys, [bucket(key, 3) == 0 for key in keys]
                if all(held):
                    unseen.append(row)
                elif not any(held):
                    (train if bucket(row.text, 4) else known).append(row)
    print(f"CAE-Emo: {len(train)} posts to learn from, {len(known)} and {len(unseen)} to score")
    posts = frozen.posts(train, known + unseen)
    truth = torch.tensor([row.sentiment for row in posts.rows])
    codes = torch.from_numpy(np.stack([table.vector(item.emoji) for item in posts.items]))
    codes[:, GLYPH_CODE:] = 0

    def score(logits: Tensor) -> Scores:
        right = (logits.argmax(1) == truth[len(train) :]).tolist()
        return {
            "accuracy": metrics.share(right[: len(known)]),
            "on held-out emoji": metrics.share(right[len(known) :]),
        }

    def trials(given: Posts, vectors: Tensor) -> list[Scores]:
        return given.trials(
            partial(CaeEmo, frozen.text_width),
            lambda model, batch: model(*given.states[batch], vectors[batch])[0],
            lambda logits, batch: cross_entropy(logits, truth[batch], reduction="sum"),
            score,
            epochs=6,
        )

    yield "As built", trials(posts, codes)
    yield "No emoji", trials(posts, 0 * codes)
    named = [
        replace(row, text=" ".join([row.text, *map(_name, dict.fromkeys(emoji[row.text]))]))
        for row in posts.rows
    ]
    yield (
        "Emoji as their names",
        trials(frozen.posts(named[: len(train)], named[len(train) :]), 0 * codes),
    )


def _name(key: str) -> str:
    return key[1:-1] if key.startswith("[") else unicodedata.name(key[0], "").lower()

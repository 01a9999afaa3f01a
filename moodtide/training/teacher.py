"""Labelled posts are few, and each has one task's label. A larger encoder fills in the rest."""

from collections import defaultdict
from collections.abc import Container, Iterator
from pathlib import Path
from random import Random
from typing import get_args

import numpy as np
import torch
from tokenizers import Tokenizer
from tqdm import tqdm

from moodtide.schemas.labels import EXTRACTED_KINDS
from moodtide.training import pretrained
from moodtide.training.batches import Item, token_ids
from moodtide.training.corpora.example import Corpus, Posts, Task
from moodtide.training.finetune import draw, finetune, schedule
from moodtide.training.hardware import best_device, fast_products
from moodtide.training.loop import whole_or_not_at_all
from moodtide.training.model_labels import Logits, Subjects, model_labelled
from moodtide.training.networks import Networks
from moodtide.training.networks.layers import EMOJI_WIDTH, HIDDEN, mean_pool
from moodtide.training.priors import Prior, class_shares
from moodtide.training.recipe import Recipe, Teacher
from moodtide.training.stretches import Lines, batches_in, corpus_of, pack, stretches


def lessons(
    teacher: Teacher,
    corpora: dict[str, Corpus],
    emoticons: Container[str],
    recipe: Recipe,
    checkpoint: Path,
) -> list[list[bytes]]:
    """The posts of each corpus that the teacher labels, as often as they are to be read."""
    saved = checkpoint.with_suffix(".labels")
    if not saved.exists():
        own = recipe.model_copy(update=teacher.as_recipe())
        nets, tokenizer = pretrained.start(own, corpora, emoticons, images=False)
        studied = schedule(corpora, teacher.passes, own)
        lines = [pack(*post) for post in studied]
        finetune(nets.to(best_device()), tokenizer, emoticons, corpora, lines, own, checkpoint)
        lines = [pack(*post) for post in schedule(corpora, teacher.labels, recipe)]
        priors = class_shares(corpora)
        with whole_or_not_at_all(saved) as path, path.open("wb") as file:
            tokens, subjects = 4 * teacher.batch_tokens, _subjects(studied)
            file.writelines(_labelled(nets, tokenizer, emoticons, lines, tokens, subjects, priors))
    by_corpus: dict[str, list[bytes]] = defaultdict(list)
    with saved.open("rb") as labelled:
        for line in labelled:
            by_corpus[corpus_of(line)].append(line)
    random = Random(recipe.seed)
    return [draw(pool, teacher.readings.get(name, 1), random) for name, pool in by_corpus.items()]


def _subjects(studied: Posts) -> Subjects:
    return Subjects(
        [task for task in get_args(Task) if any(row.chances(task) for _, row in studied)],
        [kind for kind in EXTRACTED_KINDS if any(row.exhaustive == kind for _, row in studied)],
    )


def _labelled(
    nets: Networks,
    tokenizer: Tokenizer,
    emoticons: Container[str],
    lines: Lines,
    tokens: int,
    subjects: Subjects,
    priors: dict[str, Prior],
) -> Iterator[bytes]:
    for stretch in tqdm(stretches(lines, tokens), "Labelling", mininterval=2):
        for batch in batches_in(stretch, tokenizer, emoticons, tokens):
            logits = _logits(nets, batch)
            for at, item in enumerate(batch):
                own = {name: values[at].astype(float) for name, values in logits.items()}
                yield pack(item.corpus, model_labelled(item, own, subjects, priors[item.corpus]))


@torch.no_grad()
def _logits(nets: Networks, batch: list[Item]) -> Logits:
    ids, mask = token_ids(batch, next(nets.parameters()).device)
    no_emoji, no_image = mask.new_zeros(1, EMOJI_WIDTH), mask.new_zeros(1, HIDDEN)
    with fast_products(mask.device):
        h = nets.text_encoder(ids, mask)
        pooled, (spans, polarity) = mean_pool(h, mask), nets.rebert(h, mask, no_emoji, 0)
        logits = {
            "sentiment": (nets.tcnn(h, mask) + nets.cae_emo(h, mask, no_emoji)[0]) / 2,
            "sarcastic": nets.mirm(h, mask, no_emoji, no_image)[:, None],
            "emotions": nets.eifep.emotions(pooled, no_emoji),
            "emoji": nets.eifep.predict(pooled, nets.emoji_graph()),
            "spans": spans,
            "polarity": polarity,
        }
    return {name: np.asarray(values.half().cpu()) for name, values in logits.items()}

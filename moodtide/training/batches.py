"""Examples as tokens, and tokens as padded batches of similar length."""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

import torch
from numpy.typing import NDArray
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from moodtide.inference.normaliser import normalise
from moodtide.inference.tokens import Window, windows
from moodtide.training.corpora.example import Example

STRETCH = 1500  # posts that are sorted together


@dataclass(frozen=True, slots=True)
class Item:
    corpus: str
    example: Example
    window: Window  # training reads a post's first window
    emoji: list[str]


def encode(corpus: str, example: Example, tokenizer: Tokenizer, emoticons: Container[str]) -> Item:
    text = normalise(example.text, emoticons)
    return Item(corpus, example, windows(tokenizer, text.aligned)[0], text.emoji)


def by_length(
    items: Sequence[Item], tokens: int, random: Random, size: int = STRETCH
) -> list[list[int]]:
    """Batches of about `tokens` tokens, as indices. Sorting within stretches keeps the task mix."""
    batches: list[list[int]] = []
    for first in range(0, len(items), size):
        stretch: list[list[int]] = [[]]
        indices = range(first, min(first + size, len(items)))
        for at in sorted(indices, key=lambda at: len(items[at].window.ids)):
            if stretch[-1] and (len(stretch[-1]) + 1) * len(items[at].window.ids) > tokens:
                stretch.append([])
            stretch[-1].append(at)
        random.shuffle(stretch)
        batches += stretch
    return batches


def pad(rows: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
    """The rows side by side, and the mask of what is not padding."""
    ones = [torch.ones(len(row), device=row.device) for row in rows]
    return pad_sequence(list(rows), batch_first=True), pad_sequence(ones, batch_first=True)


def on_device(arrays: Sequence[NDArray[Any]], device: torch.device) -> list[Tensor]:
    return [torch.from_numpy(array).to(device) for array in arrays]


def token_ids(items: Sequence[Item], device: torch.device) -> tuple[Tensor, Tensor]:
    ids, mask = pad([torch.tensor(item.window.ids) for item in items])
    return ids.to(device), mask.to(device)

"""A labelled post, as every corpus reader gives it."""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import regex

from moodtide.inference.normaliser import normalise
from moodtide.schemas.labels import Kind, Language
from moodtide.training.corpora.emoji_labels import LABELS

Task = Literal["sentiment", "sarcastic", "emotions", "emoji"]  # the fields a teacher can fill
Chances = tuple[float, ...]
NEGATIVE, NEUTRAL, POSITIVE = range(3)
MAIN_EMOTIONS = "anger", "fear", "joy", "sadness"
_NOT_WORDS = regex.compile(r"\[[^\]]{1,8}\]|\P{L}|^rt\b|\bamp\b")


@dataclass(frozen=True, slots=True)
class Span:
    start: int
    end: int
    kind: Kind | None  # None: may or may not be an aspect
    polarity: int | None
    # From a teacher: how likely it is an aspect, and how likely each polarity
    chance: float = 1.0
    shares: Chances | None = None


@dataclass(frozen=True, slots=True)
class Example:
    text: str
    lang: Language = "en"
    sentiment: int | None = None  # of the text alone
    sarcastic: bool | None = None
    emotions: tuple[int, ...] | None = None
    main_emotion: str | None = None  # one of MAIN_EMOTIONS, or "" for none of them
    emoji: tuple[str, ...] = ()
    spans: tuple[Span, ...] = ()
    exhaustive: Kind | None = None  # `spans` holds every aspect of this kind
    image: Path | None = None
    image_sentiment: int | None = None
    post_sentiment: int | None = None  # of text and image together
    taught: dict[Task, Chances] = field(default_factory=dict)  # learnt in place of its own labels
    taught_kinds: tuple[Kind, ...] = ()  # as `exhaustive`, but by a teacher

    def chances(self, task: Task) -> Chances | None:
        """What is to be learnt: the chance of each class, or None where nothing is known."""
        label = getattr(self, task)
        if task in self.taught or label is None or label == ():
            return self.taught.get(task)
        if task == "sentiment":
            return certain(label)
        if task == "emoji":
            return tuple(float(each in label) for each in LABELS)
        return tuple(map(float, label)) if task == "emotions" else (float(label),)


Posts = list[tuple[str, Example]]  # each with its corpus


def certain(polarity: int) -> Chances:
    return tuple(float(polarity == side) for side in range(3))


@dataclass
class Corpus:
    train: list[Example] = field(default_factory=list)
    dev: list[Example] = field(default_factory=list)
    test: list[Example] = field(default_factory=list)


def fingerprint(text: str) -> str:
    """Equal for one post however a corpus spelt it, and for copies that differ only late."""
    return _NOT_WORDS.sub("", normalise(text, ()).prose.lower())[:60]


def bucket(key: str, buckets: int = 10) -> int:
    return zlib.crc32(key.encode()) % buckets


def hold_out(pool: Iterable[Example], test: Iterable[Example] = ()) -> Corpus:
    """For a corpus with no dev split: a fixed tenth of its training pool."""
    corpus = Corpus(test=list(test))
    for example in pool:
        (corpus.train if bucket(fingerprint(example.text)) else corpus.dev).append(example)
    return corpus


def lines(path: Path) -> list[str]:
    """Split on line feeds alone: tweets hold other line separators."""
    return path.read_bytes().decode().replace("\r\n", "\n").removesuffix("\n").split("\n")

"""Readers of the posts whose own emoji are their labels."""

import csv
from collections.abc import Iterable, Iterator
from pathlib import Path

import regex

from moodtide.inference.normaliser import EMOJI, emoji_key, normalise
from moodtide.training.corpora.emoji_labels import LABELS
from moodtide.training.corpora.example import Corpus, Example, bucket, fingerprint, lines

_LABEL_OF = {label: label for label in LABELS} | {
    f"[{name}]": label for label, names in LABELS.items() for name in names.split()
}
# These files were sampled by an Easter or advertising symbol.
_NOT_EXPRESSIVE = regex.compile("egg|rabbit|chick|cooking|check_mark|backhand|ghost")
_SAMPLED = 6  # one tweet in this many is read: training cannot use more


def tweets(root: Path) -> Iterator[str]:
    for path in sorted((root / "tweets_with_emoji").glob("*.csv")):
        if not _NOT_EXPRESSIVE.search(path.name):
            with path.open(encoding="utf-8", newline="\n") as file:
                yield from (
                    row[0] for row in csv.reader(line.replace("\r", " ") for line in file) if row
                )


def emoji_tweets(root: Path) -> Corpus:
    # The tweets that hold a label which no file was sampled by are all kept.
    rare = regex.compile("[😁😄😜🤭😘🤗🥺😔💔😩🙄👏💪💯]")
    kept = (
        text
        for text in tweets(root)
        if bucket(text, _SAMPLED) == 0 or (rare.search(text) and bucket(text, 2) == 0)
    )
    return _split(
        Example(text, emoji=_labels(map(emoji_key, EMOJI.findall(text))))
        for text in kept
        if len(text) <= 200
    )


def emoji_weibo(root: Path) -> Corpus:
    """Each voice in a repost chain is a post. A `?` there stands for a lost character."""
    rows = (
        row for name in ("dev", "test") for row in lines(root / f"weibo_senti_100k/{name}.csv")[1:]
    )
    voices = (voice for row in rows for voice in regex.split(r"//\s?@[^:：\s]+[:：]", row[2:]))
    return _split(
        Example(voice, "zh", emoji=_labels(normalise(voice, _LABEL_OF).emoji))
        for voice in voices
        if "?" not in voice and "[" in voice and len(voice) <= 80
    )


def tweeteval_emoji(root: Path) -> Corpus:
    folder = root / "tweeteval/emoji"
    labels = [emoji_key(line.split("\t")[1]) for line in lines(folder / "mapping.txt")]

    def split(name: str) -> list[Example]:
        rows = zip(
            *(lines(folder / f"{name}_{part}.txt") for part in ("text", "labels")), strict=True
        )
        return [Example(text, emoji=(labels[int(label)],)) for text, label in rows]

    return Corpus(split("train"), split("val"), split("test"))


def weibo_emoticons(root: Path) -> dict[str, Path]:
    rows = (line.split("\t") for line in lines(root / "weibo_emoticons/mapping.tsv")[1:])
    return {name: root / "weibo_emoticons" / file for name, file in rows}


def _labels(emoji: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(_LABEL_OF[key] for key in emoji if key in _LABEL_OF))


def _split(examples: Iterable[Example]) -> Corpus:
    """Deduplicate, then split 8:1:1."""
    corpus = Corpus()
    distinct = {fingerprint(example.text)[:30]: example for example in examples if example.emoji}
    for key, example in distinct.items():
        if len(key) >= (4 if example.lang == "zh" else 10):
            {0: corpus.dev, 1: corpus.test}.get(bucket(key), corpus.train).append(example)
    return corpus

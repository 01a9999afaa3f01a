"""Readers of the sentiment and emotion corpora."""

import csv
import json
from dataclasses import replace
from pathlib import Path

import regex

from moodtide.inference.normaliser import emoji_key
from moodtide.schemas.labels import POLARITIES
from moodtide.training.corpora.example import (
    NEGATIVE,
    NEUTRAL,
    POSITIVE,
    Corpus,
    Example,
    Span,
    bucket,
    fingerprint,
    lines,
)
from moodtide.training.corpora.natural import unescape

_BY_NAME: dict[str, int] = {name: index for index, name in enumerate(POLARITIES)}
_EWECT = {
    "happy": (POSITIVE, "joy"),
    "neutral": (NEUTRAL, ""),
    "angry": (NEGATIVE, "anger"),
    "sad": (NEGATIVE, "sadness"),
    "fear": (NEGATIVE, "fear"),
}


def tweeteval(root: Path) -> Corpus:
    """The SemEval pool, with sentiment toward a topic where given, and TweetEval's splits."""
    pool: dict[str, Example] = {}
    for path in sorted((root / "semeval2017_task4/Subtask_A").glob("*.tsv")):
        for line in lines(path):
            _, label, text = line.split("\t")[:3]
            text = unescape(text)
            pool[fingerprint(text)] = Example(text, sentiment=_BY_NAME[label])
    for _, example in _topical(root):
        key = fingerprint(example.text)
        pool[key] = replace(example, sentiment=pool[key].sentiment if key in pool else None)

    def split(name: str) -> list[Example]:
        folder = root / "tweeteval/sentiment"
        rows = zip(
            *(lines(folder / f"{name}_{part}.txt") for part in ("text", "labels")), strict=True
        )
        return [Example(unescape(text), sentiment=int(label)) for text, label in rows]

    return Corpus(list(pool.values()), split("val"), split("test"))


def topics(root: Path) -> Corpus:
    """A few SemEval topics, held out whole, to score `targets` that training never saw.

    Those are too few to calibrate on, so dev also has TweetEval's dev posts, of any other topic.
    """
    unseen = {
        fingerprint(unescape(text)) for text in lines(root / "tweeteval/sentiment/val_text.txt")
    }
    corpus = Corpus()
    for topic, row in _topical(root):
        if bucket(topic, 50) == 1:
            corpus.test.append(row)
        elif bucket(topic, 50) == 0 or fingerprint(row.text) in unseen:
            corpus.dev.append(row)
    return corpus


def _topical(root: Path) -> list[tuple[str, Example]]:
    rows = []
    for path in sorted((root / "semeval2017_task4/Subtask_CE").glob("*.tsv")):
        for line in lines(path):
            _, topic, score, text = line.split("\t")[:4]
            text = unescape(text)
            if found := regex.search(rf"\b{regex.escape(topic)}\b", text, regex.IGNORECASE):
                span = Span(*found.span(), "target", NEUTRAL + max(-1, min(1, int(score))))
                rows.append((topic, Example(text, spans=(span,))))
    return rows


def ewect(root: Path, subject: str) -> Corpus:
    def split(name: str) -> list[Example]:
        rows = json.loads((root / f"smp2020_ewect/{subject}_{name}.txt").read_bytes())
        return [
            Example(str(row["content"]), "zh", labels[0], main_emotion=labels[1])
            for row in rows
            if (labels := _EWECT.get(row["label"]))
        ]

    return Corpus(split("train"), split("eval_labeled"), split("test_labeled"))


def weibo2018(root: Path) -> Corpus:
    def split(name: str) -> list[Example]:
        rows = (line.split(",", 2) for line in lines(root / f"weibo2018/{name}.txt"))
        return [
            Example(regex.sub(r"\{%|%\}", "", text), "zh", POSITIVE if label == "1" else NEGATIVE)
            for _, label, text in rows
        ]

    return Corpus(split("train"), test=split("test"))


def mvsa(root: Path) -> Corpus:
    folder = root / "mvsa_single"
    apart = dict(line.split("\t") for line in lines(folder / "labelResultAll.txt") if line)

    def read(row: dict[str, str]) -> Example:
        of_text, of_image = (_BY_NAME[name] for name in apart[row["id"]].split(","))
        return Example(
            regex.sub(r"\?{2,}", " ", row["text"]),  # its emoji were saved as question marks
            sentiment=of_text,
            image=folder / f"data/{row['id']}.jpg",
            image_sentiment=of_image,
            post_sentiment=POSITIVE - int(row["emotion_label"]),
        )

    splits = (
        json.loads((folder / f"{name}.json").read_bytes()) for name in ("train", "dev", "test")
    )
    return Corpus(*([read(row) for row in rows] for rows in splits))


def emotions(root: Path) -> Corpus:
    def split(name: str) -> list[Example]:
        rows = (line.split("\t") for line in lines(root / f"semeval2018_ec/E-c-En-{name}.txt")[1:])
        return [Example(unescape(row[1]), emotions=tuple(map(int, row[2:]))) for row in rows]

    return Corpus(split("train"), split("dev"), split("test-gold"))


def emoji_ranking(root: Path) -> dict[str, list[int]]:
    """How many negative, neutral and positive tweets held each emoji."""
    rows = csv.DictReader(lines(root / "emoji_sentiment_ranking/Emoji_Sentiment_Data_v1.0.csv"))
    return {
        emoji_key(row["Emoji"]): [int(row[name.title()]) for name in POLARITIES] for row in rows
    }

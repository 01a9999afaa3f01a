"""Readers of the aspect corpora. Each labels one kind of aspect."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

import regex

from moodtide.schemas.labels import Language
from moodtide.training.corpora.example import Corpus, Example, Span, hold_out, lines
from moodtide.training.corpora.natural import detokenise

_POLARITY = {"NEG": 0, "NEU": 1, "POS": 2}
_BROKEN_URL = regex.compile(r"https?(?: :(?: t(?: \.(?: co(?: \w+)?)?)?)?)?(?!\w)")


def twitter(root: Path, year: int) -> Corpus:
    """Images are used where the corpus's own `twitter<year>_images` folder lies beside it."""
    folder = root / "twitter_aspects"

    def read(row: dict[str, Any]) -> Example:
        words = ["&" if word == "amp" else word for word in row["words"]]

        def up_to(count: int) -> str:
            return _BROKEN_URL.sub("https://t.co/x", " ".join(words[:count]))

        spans = []
        for aspect in row["aspects"]:
            first = aspect["from"] + (words[aspect["from"]] in "#@")
            start = len(up_to(first)) + (first > 0)
            spans.append(
                Span(start, len(up_to(aspect["to"])), "entity", _POLARITY[aspect["polarity"]])
            )
        image = folder / f"twitter{year}_images" / row["image_id"]
        return detokenise(
            Example(
                up_to(len(words)),
                spans=tuple(spans),
                exhaustive="entity",
                image=image if image.is_file() else None,
            )
        )

    names = "train", "dev", "test"
    splits = (json.loads((folder / f"twitter{year}/{name}.json").read_bytes()) for name in names)
    return Corpus(*([read(row) for row in rows] for rows in splits))


def semeval14(root: Path, stem: str) -> Corpus:
    train, test = (
        root / f"review_aspects/{stem}_{name}.xml.seg" for name in ("Train", "Test_Gold")
    )
    return hold_out(_reviews(train, "en"), _reviews(test, "en"))


def mams(root: Path) -> Corpus:
    names = "train", "valid", "test"
    return Corpus(*(_reviews(root / f"review_aspects/mams/{name}.xml.dat", "en") for name in names))


def chinese_reviews(root: Path) -> Corpus:
    def split(name: str) -> list[Example]:
        goods = "camera", "car", "notebook", "phone"
        paths = (root / f"review_aspects/{good}/{good}.{name}.txt" for good in goods)
        return [example for path in paths for example in _reviews(path, "zh")]

    return hold_out(split("train"), split("test"))


def _reviews(path: Path, lang: Language) -> list[Example]:
    """Three lines an aspect; the aspects of one sentence are gathered into one example."""

    def restore(text: str) -> str:
        if lang == "zh":
            return text.replace(" ", "")
        return (
            text.replace("-LRB-", "(").replace("-RRB-", ")").replace("``", '"').replace("''", '"')
        )

    rows = [restore(line.strip()) for line in lines(path)]
    sentences: dict[str, dict[int, Span]] = defaultdict(dict)
    for sentence, term, label in zip(rows[0::3], rows[1::3], rows[2::3], strict=False):
        start = sentence.find("$T$")
        if start >= 0 and term:
            span = Span(start, start + len(term), "attribute", _POLARITY[label[:3].upper()])
            sentences[sentence.replace("$T$", term)][start] = span
    return [
        detokenise(Example(text, lang, spans=tuple(spans.values()), exhaustive="attribute"))
        for text, spans in sentences.items()
    ]

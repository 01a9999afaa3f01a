"""Readers of the sarcasm corpora."""

import csv
import json
from pathlib import Path

from moodtide.training.corpora.example import Corpus, Example, bucket, fingerprint, hold_out, lines
from moodtide.training.corpora.natural import detokenise


def mmsd(root: Path) -> Corpus:
    def read(image_id: int, text: str, label: int) -> Example:
        number = str(2 + bucket(text, 40))
        for mark, word in ("<user>", "@user"), ("<num>", number), ("<url>", "https://t.co/x"):
            text = text.replace(mark, word)
        image = root / f"mmsd2/dataset_image/{image_id}.jpg"
        return detokenise(
            Example(text, sarcastic=label == 1, image=image if image.exists() else None)
        )

    names = "train", "valid", "test"
    splits = (json.loads((root / f"mmsd2/{name}.json").read_bytes()) for name in names)
    return Corpus(
        *([read(row["image_id"], row["text"], row["label"]) for row in rows] for rows in splits)
    )


def isarcasm(root: Path) -> Corpus:
    def rows(name: str) -> list[dict[str, str]]:
        with (root / "isarcasmeval" / name).open(encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file))

    pool = rows("train.En.csv")
    corpus = hold_out(
        (Example(row["tweet"], sarcastic=row["sarcastic"] == "1") for row in pool),
        (
            Example(row["text"], sarcastic=row["sarcastic"] == "1")
            for row in rows("task_A_En_test.csv")
        ),
    )
    # The authors' plain rewordings teach that a complaint is not yet sarcasm.
    corpus.train += [
        Example(row["rephrase"], sarcastic=False)
        for row in pool
        if row["rephrase"] and bucket(fingerprint(row["tweet"]))
    ]
    return corpus


def ciron(root: Path) -> Corpus:
    def split(name: str) -> list[Example]:
        rows = (line.rsplit("\t", 1) for line in lines(root / f"ciron/{name}.tsv"))
        return [Example(text, "zh", sarcastic=int(score) >= 4) for text, score in rows]

    return Corpus(split("train"), split("dev"), split("test"))

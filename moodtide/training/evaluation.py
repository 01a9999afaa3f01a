"""Scores a bundle through `Analyzer.analyze`, as a user would call it."""

import math
from collections import Counter, defaultdict
from dataclasses import replace
from functools import cache
from itertools import cycle

import numpy as np
from tqdm import tqdm

from moodtide.inference.analyzer import Analyzer
from moodtide.schemas.analysis import Analysis, Modality
from moodtide.schemas.labels import EMOTIONS, POLARITIES
from moodtide.schemas.post import Post
from moodtide.training import metrics
from moodtide.training.corpora.example import NEGATIVE, Corpus, Example

Figures = dict[str, float]
_THRESHOLDS = np.arange(0.05, 0.9, 0.05)
_ASPECT_CORPORA = {
    "Twitter-2015": "twitter2015",
    "Twitter-2017": "twitter2017",
    "restaurant14": "restaurant14",
    "laptop14": "laptop14",
    "Chinese reviews": "chinese_reviews",
}


def as_post(example: Example, with_image: bool = True) -> Post:
    images = [example.image] if example.image and with_image else []
    targets = [
        example.text[span.start : span.end] for span in example.spans if span.kind == "target"
    ]
    return Post.model_validate({"text": example.text, "images": images, "targets": targets})


def with_unrelated_photos(examples: list[Example], pictured: list[Example]) -> list[Example]:
    return [replace(row, image=other.image) for row, other in zip(examples, cycle(pictured))]


def evaluate(analyzer: Analyzer, corpora: dict[str, Corpus], split: str) -> Figures:
    run = _Run(analyzer, corpora, split)
    return (
        _sentiment(run)
        | _images(run)
        | _sarcasm(run)
        | _aspects(run)
        | _emoji(run)
        | _emotions(run)
        | _calibration(run)
    )


class _Run:
    def __init__(self, analyzer: Analyzer, corpora: dict[str, Corpus], split: str) -> None:
        self.analyzer, self.corpora, self.split = analyzer, corpora, split
        self.from_text = cache(self._from_text)

    def __getitem__(self, name: str) -> tuple[list[Example], list[Analysis]]:
        return self.from_text(name, self.split)

    def analyze(
        self, name: str, examples: list[Example], with_images: bool = True
    ) -> list[Analysis]:
        posts = tqdm(examples, name, leave=False, disable=None)
        return self.analyzer.analyze(as_post(row, with_images) for row in posts)

    def _from_text(self, name: str, split: str) -> tuple[list[Example], list[Analysis]]:
        examples = getattr(self.corpora[name], split)
        return examples, self.analyze(name, examples, with_images=False)


def _labels(results: list[Analysis]) -> list[int]:
    return [POLARITIES.index(each.sentiment.label) if each.sentiment else -1 for each in results]


def _sarcasm_scores(results: list[Analysis]) -> list[float]:
    return [each.sarcasm.score if each.sarcasm else 0.0 for each in results]


def _flagged(results: list[Analysis]) -> float:
    return metrics.share(bool(each.sarcasm and each.sarcasm.label) for each in results)


def _sentiment(run: _Run) -> Figures:
    figures = {}
    for title, name, metric in (
        ("TweetEval sentiment, macro-recall", "tweeteval", metrics.macro_recall),
        ("EWECT usual, macro-F1", "ewect", metrics.macro_f1),
    ):
        examples, results = run[name]
        figures[title] = metric([row.sentiment for row in examples], _labels(results))
    figures["TweetEval posts not analysed"] = metrics.share(
        each.status != "ok" for each in run["tweeteval"][1]
    )
    return figures


def _images(run: _Run) -> Figures:
    examples, without = run["mvsa"]
    pictured, truth = run.analyze("mvsa", examples), [row.post_sentiment for row in examples]
    swapped = run.analyze("mvsa", with_unrelated_photos(examples, examples[1:] + examples[:1]))
    tweets, alone = run.from_text("tweeteval", "dev")
    distracted = run.analyze("photos", with_unrelated_photos(tweets, examples))
    return {
        "MVSA-Single accuracy": metrics.accuracy(truth, _labels(pictured)),
        "MVSA-Single accuracy without images": metrics.accuracy(truth, _labels(without)),
        "MVSA-Single accuracy with another post's image": metrics.accuracy(truth, _labels(swapped)),
        **_with_mvsa_shares(run, pictured, truth),
        "TweetEval dev labels changed by an unrelated photo": 100
        - metrics.accuracy(_labels(alone), _labels(distracted)),
        "MVSA posts flagged sarcastic": _flagged(pictured),
        "MVSA posts flagged sarcastic without images": _flagged(without),
    }


def _with_mvsa_shares(run: _Run, results: list[Analysis], truth: list[int | None]) -> Figures:
    """Results are free of any corpus's shares, so Bayes' rule can put MVSA's in."""
    counts = Counter(row.post_sentiment for row in run.corpora["mvsa"].train)

    def guess(result: Analysis, parts: tuple[Modality, ...]) -> int:
        if not result.sentiment:
            return -1
        heard = [result.sentiment.by[part] for part in parts if part in result.sentiment.by]
        odds = [
            counts[at] * math.prod(each.scores[name] for each in heard)
            for at, name in enumerate(POLARITIES)
        ]
        return int(np.argmax(odds))

    both: dict[str, tuple[Modality, ...]] = {"": ("text", "image"), ", from text": ("text",)}
    return {
        f"MVSA-Single accuracy with its class shares{title}": metrics.accuracy(
            truth, (guess(each, parts) for each in results)
        )
        for title, parts in both.items()
    }


def _sarcasm(run: _Run) -> Figures:
    def accuracy(split: str, threshold: float) -> float:
        examples, results = run.from_text("mmsd", split)
        flags = (score >= threshold for score in _sarcasm_scores(results))
        return metrics.accuracy((row.sarcastic for row in examples), flags)

    def auc(examples: list[Example], results: list[Analysis]) -> float:
        return metrics.auc([row.sarcastic for row in examples], _sarcasm_scores(results))

    # The dev scores' own percentiles, so that the bundle's scaling has no say in the choice.
    candidates = np.percentile(_sarcasm_scores(run.from_text("mmsd", "dev")[1]), range(100))
    threshold = max(candidates, key=lambda each: accuracy("dev", each))
    pictured = [row for row in run["mmsd"][0] if row.image]
    return {
        "MMSD2.0 from text, accuracy at its dev threshold": accuracy(run.split, threshold),
        "MMSD2.0 from text, AUC": auc(*run["mmsd"]),
        "MMSD2.0 posts with images, AUC": auc(pictured, run.analyze("mmsd", pictured)),
        "MMSD2.0 posts with images, AUC without them": auc(
            pictured, run.analyze("mmsd", pictured, False)
        ),
        "iSarcasmEval, AUC": auc(*run["isarcasm"]),
        "Ciron, AUC": auc(*run["ciron"]),
        "TweetEval posts flagged sarcastic": _flagged(run["tweeteval"][1]),
    }


def _aspects(run: _Run) -> Figures:
    figures = {}
    for title, name in _ASPECT_CORPORA.items():
        examples, results = run[name]
        kind = examples[0].exhaustive or "target"
        figures[f"{title}, joint F1"] = metrics.joint_f1(
            examples, (each.aspects for each in results), kind
        )
    examples, results = run["topics"]
    toward = [
        next((POLARITIES.index(a.label) for a in each.aspects if a.kind == "target"), -1)
        for each in results
    ]
    truth = [row.spans[0].polarity for row in examples]
    surplus = defaultdict(list)
    for row, guess, label in zip(examples, toward, truth, strict=True):
        topic = row.text[row.spans[0].start : row.spans[0].end].lower()
        surplus[topic].append((guess == NEGATIVE) - (label == NEGATIVE))
    most = max(map(len, surplus.values()))
    errors = [100 * abs(np.mean(each)) for each in surplus.values() if len(each) >= most / 4]
    return figures | {
        "Held-out SemEval topics as targets, macro-recall": metrics.macro_recall(truth, toward),
        "A topic's negative share, mean error": float(np.mean(errors)),
        "A topic's negative share, largest error": float(max(errors)),
    }


def _emoji(run: _Run) -> Figures:
    figures = {}
    for title, name in ("English", "emoji_tweets"), ("Chinese", "emoji_weibo"):
        examples, results = run[name]
        truth = [set(row.emoji) for row in examples]
        commonest = Counter(
            label for row in run.corpora[name].train for label in row.emoji
        ).most_common(1)
        best = [{each.emoji for each in result.emoji[:1]} for result in results]
        figures[f"{title} emoji, micro-F1 of the top guess"] = metrics.micro_f1(truth, best)
        figures[f"{title} emoji, always the most frequent"] = metrics.micro_f1(
            truth, [{commonest[0][0]}] * len(truth)
        )
    examples, results = run["tweeteval_emoji"]
    labels = [row.emoji[0] for row in examples]
    allowed = set(labels)
    guesses = [
        next((one.emoji for one in each.emoji if one.emoji in allowed), "") for each in results
    ]
    return figures | {"TweetEval emoji, macro-F1": metrics.macro_f1(labels, guesses)}


def _emotions(run: _Run) -> Figures:
    def jaccard(split: str, threshold: float) -> float:
        examples, results = run.from_text("emotions", split)
        scores = np.array([[each.emotions.get(name, 0) for name in EMOTIONS] for each in results])
        return metrics.jaccard(np.array([row.emotions for row in examples]), scores >= threshold)

    threshold = max(_THRESHOLDS, key=lambda each: jaccard("dev", each))
    return {
        "SemEval-2018 E-c, Jaccard at its dev threshold": jaccard(run.split, threshold),
        "SemEval-2018 E-c, Jaccard at 0.5": jaccard(run.split, 0.5),
    }


def _calibration(run: _Run) -> Figures:
    """Each stated chance, beside whether it came true."""
    said: dict[str, list[tuple[float, bool]]] = defaultdict(list)
    for title, name in ("English sentiment", "tweeteval"), ("Chinese sentiment", "ewect"):
        for row, each in zip(*run[name], strict=True):
            if view := each.sentiment:
                said[title].append(
                    (view.scores[view.label], POLARITIES.index(view.label) == row.sentiment)
                )
    for name in *_ASPECT_CORPORA.values(), "topics":
        for row, each in zip(*run[name], strict=True):
            truth = {span.end: span.polarity for span in row.spans}
            said["targets" if name == "topics" else "aspects"] += (
                (one.score, POLARITIES.index(one.label) == truth[one.end])
                for one in each.aspects
                if one.end in truth
            )
    for row, each in zip(*run["emotions"], strict=True):
        said["emotions"] += zip(each.emotions.values(), map(bool, row.emotions or ()), strict=False)
    for row, each in zip(*run["emoji_tweets"], strict=True):
        said["the top emoji"] += ((one.score, one.emoji in row.emoji) for one in each.emoji[:1])
    for title, name in ("iSarcasmEval", "isarcasm"), ("Ciron", "ciron"), ("MMSD2.0", "mmsd"):
        examples, results = run[name]
        said[f"sarcasm on {title}"] += zip(
            _sarcasm_scores(results), (bool(row.sarcastic) for row in examples), strict=True
        )
    return {
        f"Calibration error of {title}": metrics.calibration_error(*zip(*pairs, strict=True))
        for title, pairs in said.items()
        if pairs
    }

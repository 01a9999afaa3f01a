"""Scores a bundle through `Analyzer.analyze`, as a user would call it."""

from collections import Counter, defaultdict

import numpy as np

from moodtide.inference.analyzer import Analyzer
from moodtide.inference.bundle import Floats
from moodtide.schemas.analysis import Analysis
from moodtide.schemas.labels import EMOTIONS, POLARITIES
from moodtide.training import metrics
from moodtide.training.corpora.example import MAIN_EMOTIONS, NEGATIVE, Corpus, Example
from moodtide.training.evaluation.calibration_errors import calibration_errors
from moodtide.training.evaluation.run import (
    ASPECT_CORPORA,
    Figures,
    Run,
    sarcasm_scores,
    with_unrelated_photos,
)
from moodtide.training.scaling import fit_scaling

_THRESHOLDS = np.arange(0.05, 0.9, 0.05)


def evaluate(analyzer: Analyzer, corpora: dict[str, Corpus], split: str) -> Figures:
    run = Run(analyzer, corpora, split)
    return (
        _sentiment(run)
        | _images(run)
        | _sarcasm(run)
        | _aspects(run)
        | _emoji(run)
        | _emotions(run)
        | calibration_errors(run)
    )


def _labels(results: list[Analysis]) -> list[int]:
    return [POLARITIES.index(each.sentiment.label) if each.sentiment else -1 for each in results]


def _flagged(results: list[Analysis]) -> float:
    return metrics.share(bool(each.sarcasm and each.sarcasm.label) for each in results)


def _sentiment(run: Run) -> Figures:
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


def _images(run: Run) -> Figures:
    examples, without = run["mvsa"]
    pictured, truth = run.analyze("mvsa", examples), [row.post_sentiment for row in examples]
    swapped = run.analyze("mvsa", with_unrelated_photos(examples, examples[1:] + examples[:1]))
    tweets, alone = run.from_text("tweeteval", "dev")
    distracted = run.analyze("photos", with_unrelated_photos(tweets, examples))
    return {
        "MVSA-Single accuracy": metrics.accuracy(truth, _labels(pictured)),
        "MVSA-Single accuracy without images": metrics.accuracy(truth, _labels(without)),
        "MVSA-Single accuracy with another post's image": metrics.accuracy(truth, _labels(swapped)),
        "MVSA-Single accuracy with its class shares": metrics.accuracy(
            truth, _with_mvsa_shares(run, pictured, with_images=True)
        ),
        "MVSA-Single accuracy with its class shares, from text": metrics.accuracy(
            truth, _with_mvsa_shares(run, without, with_images=False)
        ),
        "MVSA posts not analysed": metrics.share(each.status != "ok" for each in pictured),
        "TweetEval dev labels changed by an unrelated photo": 100
        - metrics.accuracy(_labels(alone), _labels(distracted)),
        "MVSA posts flagged sarcastic": _flagged(pictured),
        "MVSA posts flagged sarcastic without images": _flagged(without),
    }


def _with_mvsa_shares(run: Run, results: list[Analysis], with_images: bool) -> list[int]:
    """Results are free of any corpus's shares. This puts in those of MVSA's dev split."""

    def logs(some: list[Analysis]) -> Floats:
        scores = [
            list(each.sentiment.scores.values()) if each.sentiment else [1] * 3 for each in some
        ]
        return np.asarray(np.log(np.add(scores, 1e-4)), np.float32)

    dev = run.corpora["mvsa"].dev
    seen = logs(run.analyze("mvsa", dev, with_images))
    scaling = fit_scaling(seen, [row.post_sentiment for row in dev], balance=0)
    guesses = scaling(logs(results)).argmax(1)
    return [
        int(guess) if each.sentiment else -1 for guess, each in zip(guesses, results, strict=True)
    ]


def _sarcasm(run: Run) -> Figures:
    def accuracy(split: str, threshold: float) -> float:
        examples, results = run.from_text("mmsd", split)
        flags = (score >= threshold for score in sarcasm_scores(results))
        return metrics.accuracy((row.sarcastic for row in examples), flags)

    def auc(examples: list[Example], results: list[Analysis]) -> float:
        return metrics.auc([row.sarcastic for row in examples], sarcasm_scores(results))

    # The dev scores' own percentiles, so that the bundle's scaling has no say in the choice.
    candidates = np.percentile(sarcasm_scores(run.from_text("mmsd", "dev")[1]), range(100))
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


def _aspects(run: Run) -> Figures:
    figures = {}
    for title, name in ASPECT_CORPORA.items():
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


def _emoji(run: Run) -> Figures:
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


def _emotions(run: Run) -> Figures:
    def jaccard(split: str, threshold: float) -> float:
        examples, results = run.from_text("emotions", split)
        scores = np.array([[each.emotions.get(name, 0) for name in EMOTIONS] for each in results])
        return metrics.jaccard(np.array([row.emotions for row in examples]), scores >= threshold)

    threshold = max(_THRESHOLDS, key=lambda each: jaccard("dev", each))
    felt = [pair for pair in zip(*run["ewect"], strict=True) if pair[0].main_emotion]
    return {
        "EWECT usual, the strongest of four emotions, macro-F1": metrics.macro_f1(
            [row.main_emotion for row, _ in felt],
            [max(MAIN_EMOTIONS, key=lambda name: each.emotions.get(name, 0)) for _, each in felt],
        ),
        "SemEval-2018 E-c, Jaccard at its dev threshold": jaccard(run.split, threshold),
        "SemEval-2018 E-c, Jaccard at 0.5": jaccard(run.split, 0.5),
    }

"""From the five models' logits to a post's sentiment, sarcasm, emoji and emotions."""

import numpy as np

from moodtide.inference.bundle import Calibration, Floats, Manifest
from moodtide.inference.graphs import Logits, WindowLogits
from moodtide.schemas.analysis import EmojiScore, Modality, Opinion, Sarcasm, Sentiment
from moodtide.schemas.labels import EMOTIONS, POLARITIES, Language

TOP_EMOJI = 5


def softmax(logits: Floats) -> Floats:
    odds = np.exp(logits - logits.max(-1, keepdims=True))
    return np.asarray(odds / odds.sum(-1, keepdims=True))


def sigmoid(logits: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * logits))


def rounded(values: Floats) -> list[float]:
    return [round(value, 4) for value in values.tolist()]


def opinion(shares: Floats) -> Opinion:
    scores = dict(zip(POLARITIES, rounded(shares), strict=True))
    return Opinion(label=POLARITIES[shares.argmax()], scores=scores)


def max_fusion(first: Floats, second: Floats) -> Floats:
    """TAI-CNN's decision rule: each class takes its larger probability."""
    larger = np.maximum(first, second)
    return np.asarray(larger / larger.sum(-1, keepdims=True))


def beside_text(image: Floats, related: Floats, calibration: Calibration) -> Floats:
    """An image's shares for fusion. It speaks softly, unless it bears on the words."""
    soft = calibration.image_sentiment
    firm = calibration.related_image_sentiment or soft
    return softmax((1 - related) * soft(image) + related * firm(image))


def verbal_logits(window: WindowLogits, has_emoji: bool) -> Floats:
    """CAE-Emo decides where there are emoji to read. Otherwise it and TCNN share the vote."""
    return window.text_and_emoji if has_emoji else (window.text + window.text_and_emoji) / 2


def window_weights(windows: list[WindowLogits]) -> Floats:
    """A long post's windows count by how much opinion they hold, so that one verdict is heard."""
    if len(windows) == 1:
        return np.ones(1, np.float32)
    opinionated = 1 - softmax(np.stack([window.text for window in windows]))[:, 1]
    return softmax(8 * opinionated)


def sentiment(
    logits: Logits, has_words: bool, has_emoji: bool, calibration: Calibration, lang: Language
) -> Sentiment:
    windows, image, weights = logits.windows, logits.image, window_weights(logits.windows)
    scaling = calibration.sentiment[lang]
    # The temperature is fitted to words, and must not change how much the emoji add to them.
    restored = has_emoji * (1 - scaling.scale) * windows[0].emoji_alone

    def shares(rows: list[Floats], added: Floats | float = 0) -> Floats:
        return np.asarray(weights @ softmax(scaling(np.stack(rows)) + added))

    by: dict[Modality, Floats] = {}
    if has_emoji:
        whole = by["emoji"] = softmax(windows[0].emoji_alone)
    if has_words:
        whole = shares([verbal_logits(window, has_emoji) for window in windows], restored)
        by["text"] = shares([window.text for window in windows]) if has_emoji else whole
    if image is not None:
        by["image"] = softmax(image)
        related = weights @ sigmoid(np.stack([window.related for window in windows]))
        tempered = beside_text(image, related, calibration)
        whole = max_fusion(whole, tempered) if has_words or has_emoji else by["image"]
    verdict = opinion(whole)
    parts = {part: opinion(its_shares) for part, its_shares in by.items()}
    return Sentiment(label=verdict.label, scores=verdict.scores, by=parts)


def sarcasm(
    windows: list[WindowLogits], weights: Floats, calibration: Calibration, lang: Language
) -> Sarcasm:
    logits = calibration.sarcasm[lang](np.stack([window.sarcasm for window in windows]))
    (score,) = rounded(weights @ sigmoid(logits))
    return Sarcasm(label=score >= 0.5, score=score)


def emoji(windows: list[WindowLogits], weights: Floats, manifest: Manifest) -> list[EmojiScore]:
    logits = manifest.calibration.emoji(np.stack([window.emoji for window in windows]))
    scores = weights @ sigmoid(logits)
    best = np.argsort(-scores)[:TOP_EMOJI]
    return [
        EmojiScore(emoji=manifest.emoji_labels[at], score=score)
        for at, score in zip(best, rounded(scores[best]), strict=True)
    ]


def emotions(windows: list[WindowLogits], weights: Floats) -> dict[str, float]:
    scores = weights @ sigmoid(np.stack([window.emotions for window in windows]))
    return dict(zip(EMOTIONS, rounded(scores), strict=True))

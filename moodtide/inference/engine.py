"""Prepared posts in, analyses out. Triton runs this same engine behind its client."""

import math
from collections.abc import Sequence
from typing import Protocol

from moodtide.inference import aspects, decode
from moodtide.inference.bundle import Bundle
from moodtide.inference.graphs import Graphs, Logits
from moodtide.inference.prepare import Prepared
from moodtide.schemas.analysis import Analysis, Sarcasm, Sentiment
from moodtide.schemas.labels import Language
from moodtide.text.terms import occurrences

_WHY_UNSCORED = {
    "unsupported_language": "only English and Chinese are analysed",
    "empty": "there are no words, emoji or images to analyse",
}


class Engine(Protocol):
    model_version: str
    posts_per_call: int

    def score(self, posts: Sequence[Prepared]) -> list[Analysis]: ...


def posts_per_call(engine: Engine, posts: int, threads: int) -> int:
    """Up to as many as the engine likes, in calls that keep every thread equally busy."""
    rounds = max(math.ceil(posts / (threads * engine.posts_per_call)), 1)
    return max(math.ceil(posts / (threads * rounds)), 1)


class LocalEngine:
    posts_per_call = 256

    def __init__(self, bundle: Bundle, gpu: int | None = None, half: bool = False) -> None:
        self.graphs = Graphs(bundle, gpu, half)
        self.model_version = bundle.manifest.version
        self._manifest = bundle.manifest

    def score(self, posts: Sequence[Prepared]) -> list[Analysis]:
        return list(map(self.analysis, posts, self.logits(posts)))

    def logits(self, posts: Sequence[Prepared]) -> list[Logits | None]:
        """None for a post that the models are not to read."""
        found = iter(self.graphs.run([post for post in posts if post.status == "ok"]))
        return [next(found) if post.status == "ok" else None for post in posts]

    def analysis(self, post: Prepared, logits: Logits | None) -> Analysis:
        result = Analysis(
            id=post.id,
            status=post.status,
            lang=post.lang,
            model_version=self.model_version,
            notes=post.notes,
        )
        if not logits:
            result.notes.append(_WHY_UNSCORED[post.status])
            return result
        calibration, lang = self._manifest.calibration, _language(post)
        parts, weights = logits.windows, decode.window_weights(logits.windows)
        result.sentiment = self.sentiment(post, logits)
        if post.has_words or post.has_emoji:
            result.emotions = decode.emotions(parts, weights)
        result.sarcasm = Sarcasm(label=False, score=0)
        if post.has_words:
            result.sarcasm = decode.sarcasm(parts, weights, calibration, lang)
            result.emoji = decode.emoji(parts, weights, self._manifest)
            for window, part in zip(post.windows, parts, strict=True):
                thresholds = calibration.aspect_threshold[lang]
                result.aspects += aspects.extract(
                    post.text, window, part, thresholds, calibration.polarity
                )
        spans = occurrences(post.text, post.targets)
        found = aspects.with_targets(
            post.text,
            result.aspects,
            spans,
            post.windows,
            parts,
            result.sentiment,
            calibration.target,
        )
        result.aspects = sorted(found, key=lambda aspect: (aspect.start, aspect.end))
        return result

    def sentiment(self, post: Prepared, logits: Logits) -> Sentiment:
        return decode.sentiment(
            logits, post.has_words, post.has_emoji, self._manifest.calibration, _language(post)
        )


def _language(post: Prepared) -> Language:
    return "zh" if post.lang == "zh" else "en"

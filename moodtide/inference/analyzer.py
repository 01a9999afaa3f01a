"""The path of one post, from its text and images to its `Analysis`."""

import os
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, overload

import numpy as np

from moodtide.inference import aspects, decode
from moodtide.inference.bundle import SHIPPED, Bundle, Floats
from moodtide.inference.engine import Engine, Logits
from moodtide.inference.images import BadImage, Pixels, load_image
from moodtide.inference.language import LanguageIdentifier
from moodtide.inference.normaliser import normalise
from moodtide.inference.tokens import Window, windows
from moodtide.schemas.analysis import Analysis, Sarcasm
from moodtide.schemas.labels import Language
from moodtide.schemas.post import BadRecord, Post, to_record

Input = str | Post | Mapping[str, Any] | BadRecord


@dataclass(frozen=True, slots=True)
class Prepared:
    """A post as the engine takes it."""

    lang: str | None  # None where there are no words to tell by
    has_words: bool
    windows: list[Window]
    emoji: Floats
    images: list[Pixels]
    notes: list[str]

    @property
    def has_emoji(self) -> bool:
        return bool(np.any(self.emoji))


class Analyzer:
    """Analyses posts in this process. Make one and keep it; threads may share it.

    Args:
        models: a bundle's folder, in place of the shipped one.
        images: False loads no image of any kind.
        image_root: the folder that image paths given as strings must lead into; None allows none.
        threads: how many posts are analysed at once; by default, one for each core.
    """

    def __init__(
        self,
        models: str | Path | None = None,
        *,
        images: bool = True,
        image_root: str | Path | None = ".",
        threads: int | None = None,
    ) -> None:
        self.bundle = Bundle(Path(models or SHIPPED))
        self.engine = Engine(self.bundle)
        self._language = LanguageIdentifier()
        self._images = images
        self._image_root = None if image_root is None else Path(image_root).resolve()
        self._threads = threads or _cores()

    @property
    def model_version(self) -> str:
        return self.bundle.manifest.version

    @overload
    def analyze(self, posts: str | Post | Mapping[str, Any]) -> Analysis: ...  # type: ignore[overload-overlap]
    @overload
    def analyze(self, posts: Iterable[Input]) -> list[Analysis]: ...
    def analyze(self, posts: Input | Iterable[Input]) -> Analysis | list[Analysis]:
        """One result for each text, `Post` or dict, in order. A bad one comes back `rejected`."""
        if isinstance(posts, str | Post | Mapping | BadRecord):
            return self._analyze(posts)
        results: list[Analysis] = []
        remaining = iter(posts)
        with ThreadPoolExecutor(self._threads) as pool:
            while chunk := list(islice(remaining, 1024)):
                results += pool.map(self._analyze, chunk)
        return results

    def prepare(self, post: Post) -> Prepared:
        text = normalise(post.text, self.bundle.emoji)
        images, notes = [], []
        if post.images and not self._images:
            notes.append("images were left out, as asked")
        for number, reference in enumerate(post.images if self._images else (), 1):
            try:
                images.append(load_image(reference, self._image_root))
            except BadImage as problem:
                notes.append(f"image {number} was left out: {problem}")
        return Prepared(
            self._language.identify(text.prose, post.lang),
            text.has_words,
            windows(self.bundle.tokenizer, text.aligned),
            self.bundle.emoji.vector(text.emoji),
            images,
            notes,
        )

    def logits(self, ready: Prepared) -> Logits:
        return self.engine.run([window.ids for window in ready.windows], ready.emoji, ready.images)

    def _analyze(self, given: Input) -> Analysis:
        if not isinstance(given, Post | BadRecord):
            given = to_record({"text": given} if isinstance(given, str) else given)
        result = Analysis(id=given.id, status="ok", model_version=self.model_version)
        if isinstance(given, BadRecord):
            result.status = "rejected"
            result.notes = [f"line {given.line}: {given.reason}" if given.line else given.reason]
            return result
        ready = self.prepare(given)
        result.lang, result.notes = ready.lang, ready.notes
        if ready.lang not in ("en", "zh", None):
            result.status = "unsupported_language"
            result.notes.append("only English and Chinese are analysed")
        elif not (ready.has_words or ready.has_emoji or ready.images):
            result.status = "empty"
            result.notes.append("there are no words, emoji or images to analyse")
        else:
            self._score(given, ready, result)
        return result

    def _score(self, post: Post, ready: Prepared, result: Analysis) -> None:
        manifest = self.bundle.manifest
        calibration = manifest.calibration
        lang: Language = "zh" if ready.lang == "zh" else "en"
        logits = self.logits(ready)
        parts, weights = logits.windows, decode.window_weights(logits.windows)
        result.sentiment = decode.sentiment(
            parts, weights, logits.image, ready.has_words, ready.has_emoji, calibration, lang
        )
        if ready.has_words or ready.has_emoji:
            result.emotions = decode.emotions(parts, weights)
        result.sarcasm = Sarcasm(label=False, score=0)
        if ready.has_words:
            result.sarcasm = decode.sarcasm(parts, weights, calibration, lang)
            result.emoji = decode.emoji(parts, weights, manifest.emoji_labels)
            for window, part in zip(ready.windows, parts, strict=True):
                result.aspects += aspects.extract(
                    post.text, window, part, calibration.aspect_threshold[lang]
                )
        spans = aspects.occurrences(post.text, post.targets)
        found = aspects.with_targets(
            post.text, result.aspects, spans, ready.windows, parts, result.sentiment
        )
        result.aspects = sorted(found, key=lambda aspect: (aspect.start, aspect.end))


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

"""All that happens to a post before the models: normalising, its language, tokens and images."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import onnxruntime

from moodtide.inference.bundle import GLYPH_GRAPH, Bundle
from moodtide.inference.images import Pixels
from moodtide.inference.language import LanguageIdentifier
from moodtide.inference.normaliser import normalise
from moodtide.inference.pictures import Pictures, Wanted, load
from moodtide.inference.tokens import Window, windows
from moodtide.schemas.labels import LANGUAGES, Status
from moodtide.schemas.post import Post


@dataclass(frozen=True, slots=True)
class Prepared:
    """A post as an engine takes it."""

    id: str | None
    text: str
    targets: list[str]
    lang: str | None  # None where there are no words to tell by
    has_words: bool
    windows: list[Window]
    notes: list[str]
    emoji: list[str]  # keys of the bundle's table
    glyphs: list[list[float]]  # CAE-Emo's codes of its custom emoji
    images: list[Pixels]

    @property
    def has_emoji(self) -> bool:
        return bool(self.emoji or self.glyphs)

    @property
    def status(self) -> Status:
        if self.lang and self.lang not in LANGUAGES:
            return "unsupported_language"
        return "ok" if self.has_words or self.has_emoji or self.images else "empty"


class Preparer:
    """With `pictures` None, it loads no image of any kind."""

    def __init__(self, bundle: Bundle, pictures: Pictures | None = None) -> None:
        self._bundle, self._pictures = bundle, pictures
        self._language = LanguageIdentifier()

    def ask(self, post: Post) -> list[Wanted]:
        return (
            self._pictures.ask(post)
            if self._pictures and (post.images or post.custom_emoji)
            else []
        )

    def __call__(
        self, post: Post, asked: list[Wanted] | None = None, root: Path | None = None
    ) -> Prepared:
        text = normalise(post.text, self._bundle.emoji, post.custom_emoji)
        loaded = load(self.ask(post) if asked is None else asked, root)
        if post.images and not self._pictures:
            loaded.notes.append("images were left out, as asked")
        custom = [key[1:-1] for key in text.emoji if key.startswith(":")]
        glyphs, codes = [loaded.glyphs[name] for name in custom if name in loaded.glyphs], []
        if glyphs and self._glyph_encoder:
            codes = self._glyph_encoder.run(None, {"pixels": np.stack(glyphs)})[0].tolist()
        elif glyphs:
            loaded.notes.append("custom emoji were left out: this bundle has no encoder for them")
        return Prepared(
            post.id,
            post.text,
            post.targets,
            self._language.identify(text.prose, post.lang),
            text.has_words,
            windows(self._bundle.tokenizer, text.aligned),
            loaded.notes,
            self._bundle.emoji.known(text.emoji),
            codes,
            loaded.images,
        )

    @cached_property
    def _glyph_encoder(self) -> onnxruntime.InferenceSession | None:
        options, graph = onnxruntime.SessionOptions(), self._bundle.graph(GLYPH_GRAPH)
        options.intra_op_num_threads = 1
        if not graph.is_file():
            return None
        return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])

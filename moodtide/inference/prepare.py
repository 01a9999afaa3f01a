"""All that happens to a post before the models: normalising, its language, tokens and images."""

from dataclasses import dataclass
from pathlib import Path

from moodtide.inference.bundle import Bundle
from moodtide.inference.images import BadImage, Pixels, load_image
from moodtide.inference.language import LanguageIdentifier
from moodtide.inference.normaliser import normalise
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
    images: list[Pixels]

    @property
    def has_emoji(self) -> bool:
        return bool(self.emoji)

    @property
    def status(self) -> Status:
        if self.lang and self.lang not in LANGUAGES:
            return "unsupported_language"
        return "ok" if self.has_words or self.has_emoji or self.images else "empty"


class Preparer:
    def __init__(self, bundle: Bundle, images: bool = True, image_root: Path | None = None) -> None:
        self._bundle, self._images, self._image_root = bundle, images, image_root
        self._language = LanguageIdentifier()

    def __call__(self, post: Post) -> Prepared:
        text = normalise(post.text, self._bundle.emoji)
        images, notes = [], []
        if post.images and not self._images:
            notes.append("images were left out, as asked")
        for number, reference in enumerate(post.images if self._images else (), 1):
            try:
                images.append(load_image(reference, self._image_root))
            except BadImage as problem:
                notes.append(f"image {number} was left out: {problem}")
        return Prepared(
            post.id,
            post.text,
            post.targets,
            self._language.identify(text.prose, post.lang),
            text.has_words,
            windows(self._bundle.tokenizer, text.aligned),
            notes,
            self._bundle.emoji.known(text.emoji),
            images,
        )

"""A post's images and custom emoji, wherever they are kept."""

import ipaddress
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from moodtide.inference.images import BadImage, Pixels, as_glyph, as_photo, read_image
from moodtide.schemas import limits
from moodtide.schemas.errors import MoodtideError
from moodtide.schemas.post import Post, is_link

if TYPE_CHECKING:
    from moodtide.inference.links import Fetcher


class Wanted(NamedTuple):
    title: str  # for a note
    shortcode: str | None
    reference: str | Path
    decode: Callable[[bytes], Pixels]
    fetch: Future[Pixels] | None

    def pixels(self, root: Path | None) -> Pixels:
        return self.fetch.result() if self.fetch else self.decode(read_image(self.reference, root))


@dataclass
class Loaded:
    images: list[Pixels]
    glyphs: dict[str, Pixels]  # by shortcode
    notes: list[str]


class Pictures:
    def __init__(
        self, networks: Iterable[str] = (), seconds: float = limits.IMAGE_SECONDS, decoders: int = 1
    ) -> None:
        try:
            self._settings = [ipaddress.ip_network(each) for each in networks], seconds, decoders
        except ValueError as error:
            raise MoodtideError(f"An image network is written as 10.0.0.0/8: {error}.") from None
        self._fetcher: Fetcher | None = None
        self._lock = threading.Lock()

    def ask(self, post: Post) -> list[Wanted]:
        """Starts to fetch those that are linked."""
        used = [
            (name, link) for name, link in post.custom_emoji.items() if f":{name}:" in post.text
        ]
        photos = ((f"image {n}", None, each, as_photo) for n, each in enumerate(post.images, 1))
        glyphs = (
            (f"emoji :{name}:", name, link, as_glyph)
            for name, link in used[: limits.IMAGES]
            if link
        )
        return [
            Wanted(
                title,
                name,
                source,
                decode,
                self._start(str(source), decode) if is_link(source) else None,
            )
            for title, name, source, decode in (*photos, *glyphs)
        ]

    def _start(self, link: str, decode: Callable[[bytes], Pixels]) -> Future[Pixels]:
        with self._lock:
            if not self._fetcher:
                from moodtide.inference.links import Fetcher  # aiohttp is slow to load

                self._fetcher = Fetcher(*self._settings)
        return self._fetcher.start(link, decode)


def load(wanted: list[Wanted], root: Path | None) -> Loaded:
    loaded = Loaded([], {}, [])
    for each in wanted:
        try:
            pixels = each.pixels(root)
        except BadImage as problem:
            loaded.notes.append(f"{each.title} was left out: {problem}")
            continue
        if each.shortcode is None:
            loaded.images.append(pixels)
        else:
            loaded.glyphs[each.shortcode] = pixels
    return loaded

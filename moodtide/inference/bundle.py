"""A bundle: the folder of graphs, tokenizer and tables that training writes and serving reads."""

import hashlib
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel
from tokenizers import Tokenizer

from moodtide.inference import normaliser
from moodtide.schemas.errors import BundleError
from moodtide.schemas.labels import EMOTIONS, EXTRACTED_KINDS, LANGUAGES, Kind, Language

Floats = NDArray[np.float32]
SHIPPED = Path(__file__).parent / "weights"
MANIFEST, TOKENIZER, EMOJI_TABLE = "manifest.json", "tokenizer.json", "emoji.npz"
# Each graph, with its inputs in order.
GRAPHS = {
    "text_encoder": ("ids", "mask"),
    "image_backbone": ("pixels",),
    "eifep": ("states", "mask", "emoji"),
    "cae_emo": ("states", "mask", "emoji"),
    "tcnn": ("states", "mask"),
    "icnn": ("regions",),
    "mirm": ("states", "mask", "emoji", "image"),
    "mirm_image": ("regions",),
    "rebert": ("states", "mask", "emoji", "visual"),
    "rebert_image": ("states", "mask", "regions"),
}
GLYPH_GRAPH = "custom_emoji"  # it runs where images are loaded, and a bundle may lack it


class Scaling(BaseModel):
    scale: float = 1.0
    bias: list[float] = [0.0]

    def __call__(self, logits: Floats) -> Floats:
        return np.asarray(logits * self.scale + self.bias, np.float32)


class Calibration(BaseModel):
    """Fitted on dev splits, to the int8 graphs."""

    sentiment: dict[Language, Scaling] = dict.fromkeys(LANGUAGES, Scaling())
    image_sentiment: Scaling = Scaling()
    related_image_sentiment: Scaling | None = None  # takes over as far as ReBERT's gate opens
    polarity: Scaling = Scaling()  # of extracted aspects
    target: Scaling = Scaling()
    emoji: Scaling = Scaling()
    sarcasm: dict[Language, Scaling] = dict.fromkeys(LANGUAGES, Scaling())
    aspect_threshold: dict[Language, dict[Kind, float]] = {
        lang: dict.fromkeys(EXTRACTED_KINDS, 0.5) for lang in LANGUAGES
    }
    # How much of the image MIRM and ReBERT are given, from 0 to 1.
    sarcasm_image_weight: float = 0.0
    aspect_image_weight: float = 0.0


class Manifest(BaseModel):
    format: Literal[1] = 1
    version: str
    normaliser: int = normaliser.VERSION
    fixed_ranges: bool = False  # of the int8 activations; without them, posts cannot share a batch
    emoji_labels: list[str]
    calibration: Calibration = Calibration()
    encoder_config: dict[str, Any]
    recipes: list[dict[str, Any]]  # every training run behind the weights, oldest first


class EmojiTable:
    """A row for each emoji and Weibo emoticon: its glyph code, then its emotion distribution."""

    def __init__(self, keys: list[str], rows: Floats) -> None:
        self.index = {key: at for at, key in enumerate(keys)}
        self.rows = rows

    @classmethod
    def load(cls, path: Path) -> "EmojiTable":
        with np.load(path, allow_pickle=False) as table:
            return cls(table["keys"].tolist(), table["rows"].astype(np.float32))

    def save(self, path: Path) -> None:
        np.savez_compressed(
            path, keys=np.array(list(self.index)), rows=self.rows.astype(np.float16)
        )

    def __contains__(self, key: object) -> bool:
        return key in self.index

    def known(self, emoji: list[str]) -> list[str]:
        """A sequence that no vendor draws counts as its first picture."""
        keys = (key if key in self.index else key[0] for key in emoji)
        return [key for key in keys if key in self.index]

    def vector(self, emoji: list[str], glyphs: Sequence[list[float]] = ()) -> Floats:
        """The mean row, or zeros. A custom emoji has a glyph code, and no emotions."""
        rows = self.rows[[self.index[key] for key in self.known(emoji)]]
        if glyphs:
            rows = np.vstack([rows, np.pad(glyphs, [(0, 0), (0, len(EMOTIONS))])])
        return np.asarray(rows.sum(0) / max(len(rows), 1), np.float32)


class Bundle:
    def __init__(self, folder: Path = SHIPPED) -> None:
        self.folder = folder
        try:
            self.manifest = Manifest.model_validate_json((folder / MANIFEST).read_bytes())
            self.tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
            self.emoji = EmojiTable.load(folder / EMOJI_TABLE)
        except Exception as error:  # tokenizers raises nothing narrower
            raise BundleError(
                f"{folder} is not a bundle that this Moodtide reads: {error}"
            ) from error
        if self.manifest.normaliser != normaliser.VERSION:
            raise BundleError(
                f"{folder} was trained on normaliser {self.manifest.normaliser}, "
                f"and this Moodtide has normaliser {normaliser.VERSION}."
            )
        self.tokenizer.encode_special_tokens = True  # "</s>" in a post is text

    @cached_property
    def fingerprint(self) -> str:
        """The same for two bundles exactly when they prepare posts alike."""
        emoji = " ".join(self.emoji.index)  # a list's repr depends on Python's Unicode version
        digest = hashlib.sha256(f"{self.manifest.normaliser} {emoji}".encode())
        digest.update((self.folder / TOKENIZER).read_bytes())
        return digest.hexdigest()[:16]

    def graph(self, name: str) -> Path:
        return self.folder / f"{name}.onnx"

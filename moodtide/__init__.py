"""Per-aspect sentiment, sarcasm, emoji and emotions for English and Chinese posts."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from moodtide.schemas.analysis import Analysis
from moodtide.schemas.errors import MoodtideError
from moodtide.schemas.post import Post

if TYPE_CHECKING:
    from moodtide.inference.analyzer import Analyzer

__all__ = ["Analysis", "Analyzer", "MoodtideError", "Post"]


def __getattr__(name: str) -> Any:
    """`Analyzer` loads ONNX Runtime, which `--help` and `export` need not wait for."""
    if name == "Analyzer":
        return import_module("moodtide.inference.analyzer").Analyzer
    raise AttributeError(f"module 'moodtide' has no attribute {name!r}")

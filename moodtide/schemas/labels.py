"""The label sets, in the order of the networks' outputs."""

from typing import Literal, get_args

Polarity = Literal["negative", "neutral", "positive"]
Kind = Literal["entity", "attribute", "target"]
Language = Literal["en", "zh"]
Status = Literal["ok", "empty", "unsupported_language", "rejected"]

POLARITIES: tuple[Polarity, ...] = get_args(Polarity)
EXTRACTED_KINDS: tuple[Kind, ...] = ("entity", "attribute")
LANGUAGES: tuple[Language, ...] = get_args(Language)
STATUSES: tuple[Status, ...] = get_args(Status)
EMOTIONS = (
    "anger", "anticipation", "disgust", "fear", "joy", "love",
    "optimism", "pessimism", "sadness", "surprise", "trust",
)  # fmt: skip

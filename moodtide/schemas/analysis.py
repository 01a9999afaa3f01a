"""What comes out for each post."""

from typing import Literal

from pydantic import BaseModel

from moodtide.schemas.labels import Kind, Polarity, Status

Modality = Literal["text", "emoji", "image"]


class Opinion(BaseModel):
    label: Polarity
    scores: dict[Polarity, float]


class Sentiment(Opinion):
    by: dict[Modality, Opinion]  # what each part of the post says alone


class Aspect(BaseModel):
    """`text[start:end] == term`, in code points of the post's own text."""

    term: str
    kind: Kind
    start: int
    end: int
    label: Polarity
    score: float  # the probability of `label`


class Sarcasm(BaseModel):
    label: bool
    score: float


class EmojiScore(BaseModel):
    emoji: str
    score: float


class Analysis(BaseModel):
    """Only the status `ok` carries scores; the others say why in `notes`."""

    id: str | None
    status: Status
    lang: str | None = None
    model_version: str
    sentiment: Sentiment | None = None
    aspects: list[Aspect] = []
    sarcasm: Sarcasm | None = None
    emoji: list[EmojiScore] = []
    emotions: dict[str, float] = {}
    notes: list[str] = []

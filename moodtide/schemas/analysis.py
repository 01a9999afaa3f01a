"""What comes out for each post."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from moodtide.schemas.labels import Kind, Polarity, Status

Modality = Literal["text", "emoji", "image"]
# Whether a person gave the label. It is written out only where one did.
Corrected = Annotated[bool, Field(exclude_if=lambda corrected: not corrected)]


class Opinion(BaseModel):
    label: Polarity
    scores: dict[Polarity, float]


class Sentiment(Opinion):
    by: dict[Modality, Opinion]  # what each part of the post says alone
    corrected: Corrected = False


class Aspect(BaseModel):
    """`text[start:end] == term`, in code points of the post's own text."""

    term: str
    kind: Kind
    start: int
    end: int
    label: Polarity
    score: float  # the probability of `label`
    corrected: Corrected = False


class Sarcasm(BaseModel):
    label: bool
    score: float
    corrected: Corrected = False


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
    aspects: list[Aspect] = Field(default_factory=list)
    sarcasm: Sarcasm | None = None
    emoji: list[EmojiScore] = Field(default_factory=list)
    emotions: dict[str, float] = Field(default_factory=dict)
    notes: list[str] = Field(default_factory=list)

"""A person's label in place of the model's, and the file of labels that `train` reads."""

from collections.abc import Sequence
from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, model_validator

from moodtide.schemas.analysis import Analysis, Aspect
from moodtide.schemas.labels import Kind, Polarity


class SentimentLabel(BaseModel):
    field: Literal["sentiment"] = "sentiment"
    label: Polarity


class SarcasmLabel(BaseModel):
    field: Literal["sarcasm"] = "sarcasm"
    label: bool


class AspectLabel(BaseModel):
    """For `text[start:end]`, which need not be an aspect yet. `none` says that it is not one."""

    field: Literal["aspect"] = "aspect"
    start: int = Field(ge=0)
    end: int
    label: Polarity | Literal["none"]


Correction = Annotated[SentimentLabel | SarcasmLabel | AspectLabel, Field(discriminator="field")]


def corrected(result: Analysis, text: str, changes: Sequence[Correction]) -> Analysis:
    """Labels change, and are marked. The post's scores stay the model's."""
    if not changes:
        return result
    result = result.model_copy(deep=True)
    aspects = {(each.start, each.end): each for each in result.aspects}
    for change in changes:
        if isinstance(change, SentimentLabel) and result.sentiment:
            result.sentiment.label, result.sentiment.corrected = change.label, True
        elif isinstance(change, SarcasmLabel) and result.sarcasm:
            result.sarcasm.label, result.sarcasm.corrected = change.label, True
        elif isinstance(change, AspectLabel):
            start, end = change.start, change.end
            before = aspects.pop((start, end), None)
            if change.label != "none":
                aspects[start, end] = Aspect(
                    term=text[start:end],
                    kind=before.kind if before else "target",
                    start=start,
                    end=end,
                    label=change.label,
                    score=1,
                    corrected=True,
                )
    result.aspects = [aspects[span] for span in sorted(aspects)]
    return result


class LabelledSpan(BaseModel):
    start: int = Field(ge=0)
    end: int
    label: Polarity | Literal["none"]
    kind: Kind = "target"


class Labelled(BaseModel):
    """A line of the labels file. It holds only what a person said."""

    text: str
    sentiment: Polarity | None = None
    sarcasm: bool | None = None
    aspects: list[LabelledSpan] = []

    @model_validator(mode="after")
    def _usable(self) -> Self:
        if any(not span.start < span.end <= len(self.text) for span in self.aspects):
            raise ValueError("an aspect's start and end must lie inside the text")
        if (self.sentiment, self.sarcasm, self.aspects) == (None, None, []):
            raise ValueError("it has no sentiment, sarcasm or aspects")
        return self

"""Everything that decides what `moodtide train` makes."""

from typing import Annotated

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    field_validator,
)

from moodtide.training.corpora import READERS


def _known(passes: dict[str, float]) -> dict[str, float]:
    if unknown := passes.keys() - READERS.keys():
        raise ValueError(f"no corpus is called {min(unknown)}; choose from {', '.join(READERS)}")
    return passes


# How many times each training split is read.
Passes = Annotated[dict[str, NonNegativeFloat], AfterValidator(_known)]


class Teacher(BaseModel):
    """A larger encoder that learns first, then model-labels posts for the bundle's own to read."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    text_encoder: str
    passes: Passes  # what it learns from; it teaches the tasks that these corpora label
    labels: Passes  # what it labels
    readings: Passes = {}  # of those posts, in fine-tuning; once, unless named here
    frozen_layers: int = 4
    encoder_rate: float = 5e-5
    batch_tokens: PositiveInt = 960
    dropout: float = Field(default=0.1, ge=0, lt=1)

    def as_recipe(self) -> dict[str, object]:
        return self.model_dump(exclude={"labels", "readings"})


class Recipe(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    seed: int = 0
    text_encoder: str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    image_backbone: str = "mobilenetv3_large_100.ra_in1k"
    vocabulary: PositiveInt = 42_000
    frozen_layers: int = 3  # with the embeddings, unless 0; they cost a third as much when frozen
    encoder_rate: float = 1.2e-4
    head_rate: float = 7e-4
    batch_tokens: PositiveInt = 960
    scale: PositiveFloat = 1.0  # multiplies the length of every stage
    glyph_epochs: PositiveInt = 20
    emoji_posts: PositiveInt = 12_000  # for refitting EIFEP, and as many again for the rarer emoji
    image_epochs: PositiveInt = 3
    layers: PositiveInt | None = None  # how many of the encoder's are kept
    feed_forward: PositiveInt | None = None  # the units that each encoder layer is narrowed to
    dropout: float = Field(default=0, ge=0, lt=1)  # in the encoder, for posts that are read again
    pretraining: Passes = {}  # a run of its own before fine-tuning, as for emoji
    teachers: list[Teacher] = []
    # For `--labels`
    label_epochs: PositiveInt = 3
    label_steps: PositiveInt = 150  # at least, so a small file is read more often
    label_rate: float = 1e-3
    anchor_share: NonNegativeFloat = 0.5  # posts held to the old answers, for each labelled one
    passes: Passes = {
        "tweeteval": 1.0,
        "ewect": 0.85,
        "ewect_virus": 0.25,
        "weibo2018": 0.1,
        "mvsa": 1.0,
        "emotions": 2.0,
        "mmsd": 1.1,
        "isarcasm": 1.0,
        "ciron": 0.7,
        "twitter2015": 5.0,
        "twitter2017": 6.0,
        "restaurant14": 3.5,
        "laptop14": 2.0,
        "mams": 0.8,
        "chinese_reviews": 2.5,
        "emoji_tweets": 0.22,
        "emoji_weibo": 0.3,
        "tweeteval_emoji": 0.07,
    }

    @field_validator("passes")
    @classmethod
    def _over_the_defaults(cls, passes: dict[str, float]) -> dict[str, float]:
        """A recipe that names one corpus must not make the model forget the others."""
        defaults: dict[str, float] = cls.model_fields["passes"].default
        return defaults | passes

    def scaled(self, count: int) -> int:
        return max(round(count * self.scale), 1)

"""What goes in: a post, or a record that could not be read as one."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
)
from pydantic_core import PydanticUseDefault

from moodtide.schemas import limits
from moodtide.schemas.times import Clock, Time

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def storable(value: Any) -> Any:
    """Databases refuse NUL and lone surrogates. One character replaces each, so offsets hold."""
    if not isinstance(value, str) or (value.isascii() and "\0" not in value):
        return value  # the pattern takes a millisecond on an inline photo
    return _UNSTORABLE.sub("\ufffd", value)


def _name(value: Any) -> Any:
    """A whole number is taken digit for digit. A float has already lost digits, and is refused."""
    return str(value) if type(value) is int else storable(value)


def is_link(image: str | Path) -> bool:
    return isinstance(image, str) and "://" in image[:16]


def is_inline(image: str | Path) -> bool:
    return isinstance(image, str) and image[:5].lower() == "data:"


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str | Path) else value


def _or_default(value: Any, check: ValidatorFunctionWrapHandler) -> Any:
    """A post is not lost for a detail that a record may mean in some other way."""
    try:
        return check(value)
    except ValidationError:
        raise PydanticUseDefault from None


_Optional = WrapValidator(_or_default)
_Text, _Name = BeforeValidator(storable), BeforeValidator(_name)
Target = Annotated[str, Field(max_length=limits.TARGET_CHARACTERS), _Name]
Id = Annotated[str, Field(max_length=limits.ID_CHARACTERS), _Name]
Platform = Annotated[str, Field(max_length=limits.PLATFORM_CHARACTERS), _Text]
Name = Annotated[str, _Name]
Link = Annotated[str, Field(pattern="^(?i)https?://", max_length=limits.URL_CHARACTERS), _Text]
Identity = tuple[str, str | None]  # platform and id


class Post(BaseModel):
    """Only `text` or an image is required."""

    model_config = ConfigDict(frozen=True)

    id: Id | None = None
    platform: Platform = ""
    created_at: Time | None = None
    author: Name | None = None
    lang: Annotated[str, _Text] | None = None
    text: Annotated[str, Field(max_length=limits.TEXT_CHARACTERS), _Text] = ""
    # A `Path` can only come from the calling program, so it is trusted as a string is not.
    images: Annotated[
        list[Annotated[str | Path, _Text]],
        Field(max_length=limits.IMAGES),
        BeforeValidator(_listed),
    ] = Field(default_factory=list)
    targets: Annotated[list[Target], Field(max_length=limits.TARGETS), BeforeValidator(_listed)] = (
        Field(default_factory=list)
    )
    repost: Annotated[bool, _Optional] = False
    url: Annotated[Link | None, _Optional] = None  # of the original
    author_id: Annotated[Name | None, _Optional] = None
    edited_at: Annotated[Time | None, _Optional] = None
    # Other ids that a deletion may name it by. On X, each edit has its own.
    aliases: Annotated[list[Id], Field(max_length=limits.ALIASES), _Optional] = Field(
        default_factory=list
    )
    # The image of each :shortcode: in the text.
    custom_emoji: Annotated[
        dict[Target, Name], Field(max_length=limits.CUSTOM_EMOJI), _Optional
    ] = Field(default_factory=dict)

    @model_validator(mode="before")
    @classmethod
    def _as_people_write_it(cls, record: Any) -> Any:
        """Field names may be in any case, and a null or empty value is as good as none."""
        if not isinstance(record, Mapping):
            raise ValueError("a post must be a JSON object")
        fields = record
        if not record.keys() <= cls.__pydantic_fields__.keys():
            fields = {str(name).strip().lower(): each for name, each in record.items()} | {**record}
        if not fields.keys() & {"text", "images"}:
            found = ", ".join(ascii(name)[:30] for name in list(record)[:12]) or "none"
            raise ValueError(f"a post needs a 'text' or an 'images' field; its fields are {found}")
        return {name: value for name, value in fields.items() if value is not None and value != ""}

    @property
    def identity(self) -> Identity:
        return self.platform, self.id

    @property
    def ids(self) -> set[str]:
        return {self.id or "", *self.aliases}

    @property
    def accounts(self) -> set[str]:
        return {name for name in (self.author, self.author_id) if name}

    def digest(self, fields: set[str] | None = None) -> str:
        """Changes when anything in the post, or in those of its fields, does."""
        content = self.model_dump_json(include=fields, exclude_defaults=True)
        return hashlib.sha256(content.encode()).hexdigest()[:32]


# What a missing id is made from. Another field here would change the ids that users have stored.
CONTENT = {"platform", "created_at", "author", "lang", "text", "images", "targets"}


@dataclass(frozen=True, slots=True)
class BadRecord:
    reason: str
    raw: bytes = b""
    line: int | None = None
    id: str | None = None
    source: str = ""


Record = Post | BadRecord


Model = TypeVar("Model", bound=BaseModel)


def to_record(fields: Any) -> Record:
    return checked(Post, fields)


def checked(model: type[Model], fields: Any, clock: Clock | None = None) -> Model | BadRecord:
    """A `model`, or in plain words why `fields` is none."""
    try:
        return model.model_validate(fields, context=clock)
    except ValidationError as error:
        problems = {
            ": ".join([*map(str, problem["loc"][:1]), problem["msg"].removeprefix("Value error, ")])
            for problem in error.errors()[:5]
        }
        id_ = _name(fields.get("id")) if isinstance(fields, Mapping) else None
        known = id_[: limits.ID_CHARACTERS] if isinstance(id_, str) else None
        return BadRecord(storable("; ".join(sorted(problems))), id=known)

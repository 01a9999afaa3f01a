"""What a source holds beside posts."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict

from moodtide.schemas.post import BadRecord, Id, Identity, Name, Platform, Post, Record, checked
from moodtide.schemas.times import Clock, Time


class Deletion(BaseModel):
    model_config = ConfigDict(frozen=True)

    platform: Platform = ""
    id: Id
    deleted: Literal[True] = True

    @property
    def identity(self) -> Identity:
        return self.platform, self.id


class AccountChange(BaseModel):
    """An account was removed, with all its posts, or has come back."""

    model_config = ConfigDict(frozen=True)

    platform: Platform = ""
    author: Name
    deleted: bool
    created_at: Time | None = None  # of the change

    @property
    def identity(self) -> Identity:
        return self.platform, self.author


@dataclass(frozen=True, slots=True)
class Skipped:
    """A like, a follow, a keep-alive: no post, and no fault."""


Change = Deletion | AccountChange
Event = Record | Change | Skipped


OUTCOMES = "skipped", "deletion"  # beside a post's statuses


class Mark(NamedTuple):
    """How far a live feed has come."""

    time: float
    cursor: Any


class Entry(NamedTuple):
    event: Event
    row: dict[str, Any] | None = None  # the user's own columns
    mark: Mark | None = None


def to_event(fields: Any, clock: Clock | None = None) -> Event:
    """From Moodtide's own field names."""
    if isinstance(fields, BadRecord | Skipped):
        return fields
    if isinstance(fields, dict) and "deleted" in fields and not fields.keys() & {"text", "images"}:
        if "id" in fields:
            return checked(Deletion, fields)
        return checked(AccountChange, fields, clock)
    return checked(Post, fields, clock)


def outcome(event: Event) -> str:
    """How a record that gets no analysis is counted."""
    if isinstance(event, Change) and event.deleted:
        return "deletion"
    return "rejected" if isinstance(event, BadRecord) else "skipped"

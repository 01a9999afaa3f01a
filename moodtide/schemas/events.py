"""What a source holds beside posts."""

from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, ConfigDict

from moodtide.schemas.post import BadRecord, Id, Identity, Name, Platform, Record, Time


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


def outcome(event: Event) -> str:
    """How a record that gets no analysis is counted."""
    if isinstance(event, Change) and event.deleted:
        return "deletion"
    return "rejected" if isinstance(event, BadRecord) else "skipped"

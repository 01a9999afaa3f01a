"""Around a live feed: its place in the store, its lag, and keeping to the saved topics."""

import logging
import time
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from moodtide.schemas.errors import Refusal
from moodtide.schemas.events import Entry, Skipped
from moodtide.schemas.post import Post
from moodtide.stream.batching import batches
from moodtide.text.terms import Haystack

if TYPE_CHECKING:
    from moodtide.store import Store
    from moodtide.stream.feeds import Feed

log = logging.getLogger(__name__)
BEHIND_SECONDS, _SAY_SECONDS, _SAVE_SECONDS = 60, 30, 1
_BACKLOG = 128  # records in one batch


def follow(feed: Feed, store: Store | None) -> Iterator[list[Entry]]:
    """The place moves only past batches that the caller has finished, so a kill loses nothing."""
    feed.cursor = store and store.cursor(feed.name)
    saved_at = said_at = newest = 0.0
    for batch in batches(feed.entries()):
        yield batch
        marks, now = [entry.mark for entry in batch if entry.mark], time.time()
        if not marks:
            continue
        newest, cursor = max(newest, *(mark.time for mark in marks)), marks[-1].cursor
        if store and cursor and now > saved_at + _SAVE_SECONDS:
            store.set_cursor(feed.name, cursor)
            saved_at = now
        # Without a cursor, the times are the authors', and an old one may just have come late.
        behind = now - newest > BEHIND_SECONDS and (cursor or len(batch) >= _BACKLOG)
        if behind and now > said_at + _SAY_SECONDS:
            advice = "If that grows, pass --only-topics, or publish to several workers."
            log.warning("%s is %.0f s behind. %s", feed.name, now - newest, advice)
            said_at = now
        elif said_at and now - newest <= BEHIND_SECONDS:
            log.info("%s has caught up", feed.name)
            said_at = 0


def in_topics(found: Iterable[list[Entry]], store: Store) -> Iterator[list[Entry]]:
    """Other posts become skipped records. An edit of a stored post is kept, whatever it says."""
    if not store.survey([]).topics.by_key:
        raise Refusal("There are no saved topics to keep to. Add one with `moodtide topics add`.")
    for batch in found:
        posts = [entry.event for entry in batch if isinstance(entry.event, Post)]
        stored, _, topics = store.survey([post for post in posts if post.edited_at])
        kept = {post.identity for post in posts if topics.of(Haystack(post.text))} | stored.keys()
        yield [
            Entry(Skipped())
            if isinstance(each.event, Post) and each.event.identity not in kept
            else each
            for each in batch
        ]

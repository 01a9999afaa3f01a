"""Posts from a source into the topic, with their images inside them."""

import io
import logging
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from moodtide.inference.images import BadImage, inline, load_image, read_image
from moodtide.schemas.events import Change, Event, Skipped
from moodtide.schemas.post import BadRecord, Post, is_inline, is_link
from moodtide.stream.kafka import messages
from moodtide.stream.kafka.sender import Sender
from moodtide.stream.kafka.topics import Topic

log = logging.getLogger(__name__)


@dataclass
class Publisher:
    sender: Sender
    topic: Topic
    dead_letters: Topic
    source: str
    image_root: Path | None
    images: bool = True

    def publish(self, batch: Sequence[Event], counts: Counter[str]) -> None:
        """Counts each as `sent`, `skipped` or `rejected`, and those that were `shrunk` as well."""
        wanted = [event for event in batch if not isinstance(event, Skipped)]
        counts["skipped"] += len(batch) - len(wanted)
        self.sender.send(self._message(record, counts) for record in wanted)

    def _message(
        self, record: Post | BadRecord | Change, counts: Counter[str]
    ) -> messages.Outgoing:
        if isinstance(record, Change):
            counts["sent"] += 1
            key = messages.key_of(record.identity)
            return messages.Outgoing(self.topic.name, record.model_dump_json().encode(), key, [])
        if isinstance(record, Post):
            value = self._fitted(record, counts)
            if len(value) <= self.topic.room:
                counts["sent"] += 1
                key = messages.key_of(record.identity)
                return messages.Outgoing(self.topic.name, value, key, [])
            why = (
                f"post {record.id} takes {len(value):,} bytes, even with any images shrunk, and "
                f"{self.topic.name} has room for {self.topic.room:,}; raise its max.message.bytes"
            )
            log.warning("%s", why)
            record = BadRecord(why, value, id=record.id, source=self.source)
        counts["rejected"] += 1
        return messages.dead_letter(self.dead_letters, record)

    def _fitted(self, post: Post, counts: Counter[str]) -> bytes:
        if not self.images and (post.images or post.custom_emoji):
            bare = {"images": [], "custom_emoji": dict.fromkeys(post.custom_emoji, "")}
            post = post.model_copy(update=bare)
        if not post.images:
            return messages.post_value(post)
        value = self._with_images(post, self._whole)
        if len(value) > self.topic.room:
            value = self._with_images(post, self._shrunk)
            counts["shrunk"] += len(value) <= self.topic.room
        return value

    def _with_images(self, post: Post, carry: Callable[[str | Path], str]) -> bytes:
        images = []
        for number, reference in enumerate(post.images, 1):
            try:
                images.append(carry(reference))
            except BadImage as problem:
                log.warning("Image %d of post %r will be left out: %s", number, post.id, problem)
                images.append(str(reference)[:2000])
        return messages.post_value(post.model_copy(update={"images": images}))

    def _whole(self, reference: str | Path) -> str:
        """A worker cannot read this machine's files."""
        if is_link(reference) or is_inline(reference):
            return str(reference)
        return inline(read_image(reference, self.image_root))

    def _shrunk(self, reference: str | Path) -> str:
        """Exactly the pixels that the model would see, so the result is the same."""
        if is_link(reference):
            return str(reference)
        file = io.BytesIO()
        Image.fromarray(load_image(reference, self.image_root)).save(file, "PNG")
        return inline(file.getvalue())

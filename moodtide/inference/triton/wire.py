"""What a worker and the server agree on: names, and a prepared post as bytes."""

import msgspec
import numpy as np

from moodtide.inference.images import SIDE
from moodtide.inference.prepare import Prepared
from moodtide.inference.tokens import Window
from moodtide.schemas.errors import BundleError

NETWORKS = "networks"  # the model that takes prepared posts
MAX_BATCH = 128
MISMATCH = "was prepared with another normaliser or tokenizer"
# Each paper's model, and the fields of an `Analysis` that it fills.
PAPERS = {
    "eifep": {"emoji", "emotions"},
    "cae_emo": {"sentiment"},
    "mirm": {"sarcasm"},
    "rebert": {"aspects"},
    "tai_cnn": {"sentiment"},
}

_FORMAT = 2
_FIELDS = msgspec.msgpack.Decoder(
    tuple[
        str | None,
        str,
        list[str],
        str | None,
        bool,
        list[Window],
        list[str],
        list[str],
        list[list[float]],
        list[bytes],
    ]
)


def pack(post: Prepared, fingerprint: str) -> bytes:
    images = [image.tobytes() for image in post.images]
    plain = post.id, post.text, post.targets, post.lang, post.has_words, post.windows, post.notes
    return _stamp(fingerprint) + msgspec.msgpack.encode((*plain, post.emoji, post.glyphs, images))


def unpack(data: bytes, fingerprint: str) -> Prepared:
    """Every post is checked, since a server may come back from a restart with another bundle."""
    stamp = _stamp(fingerprint)
    if not data.startswith(stamp):
        raise BundleError(f"the post {MISMATCH}")
    fields = _FIELDS.decode(data[len(stamp) :])
    images = [np.frombuffer(image, np.uint8).reshape(SIDE, SIDE, 3) for image in fields[9]]
    return Prepared(*fields[:9], images)


def _stamp(fingerprint: str) -> bytes:
    return f"{_FORMAT}:{fingerprint}:".encode()

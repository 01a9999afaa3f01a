"""Posts wait as lines of JSON, as a teacher saves them, and are batched a stretch at a time."""

from collections.abc import Container, Sequence
from random import Random

from pydantic import TypeAdapter
from tokenizers import Tokenizer

from moodtide.training.batches import STRETCH, Item, by_length, encode
from moodtide.training.corpora.example import Example

Lines = Sequence[bytes]
_EXAMPLE = TypeAdapter(Example)


def pack(corpus: str, example: Example) -> bytes:
    return b"%b %b\n" % (corpus.encode(), _EXAMPLE.dump_json(example, exclude_defaults=True))


def corpus_of(line: bytes) -> str:
    return line[: line.index(b" ")].decode()


def unpack(line: bytes) -> tuple[str, Example]:
    corpus = corpus_of(line)
    return corpus, _EXAMPLE.validate_json(line[len(corpus) :])


def stretches(lines: Lines, tokens: int) -> list[Lines]:
    """Each is long enough for about 30 batches of that many tokens."""
    size = max(tokens, STRETCH)
    return [lines[first : first + size] for first in range(0, len(lines), size)]


def batches_in(
    stretch: Lines, tokenizer: Tokenizer, emoticons: Container[str], tokens: int
) -> list[list[Item]]:
    items = [encode(*unpack(line), tokenizer, emoticons) for line in stretch]
    batches = by_length(items, tokens, Random(stretch[0]), len(items))
    return [[items[at] for at in batch] for batch in batches]

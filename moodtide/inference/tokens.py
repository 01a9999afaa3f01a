"""Cuts normalised text into the encoder's windows, and ties tokens to the original text."""

from dataclasses import dataclass

import regex
from tokenizers import Tokenizer

from moodtide.text.aligned import Aligned

WINDOW = 126  # tokens, without the encoder's two special ones
MAX_SPAN = 12  # tokens in an extracted aspect

_INSIDE_WORD = regex.compile(r"(?<=[\p{Latin}\d@])[\p{Latin}\d]+")
_SENTENCE_END = frozenset(".!?。;")


@dataclass(frozen=True, slots=True)
class Window:
    """Lists run over the same tokens. Special and blank tokens have an empty range."""

    ids: list[int]
    starts: list[int]  # in the original text
    ends: list[int]
    opens: list[bool]  # whether an aspect may begin here
    closes: list[bool]

    def allows(self, first: int, last: int) -> bool:
        """Whether an aspect may run from the one token to the other."""
        return last < len(self.ids) and self.opens[first] and self.closes[last]

    def covering(self, start: int, end: int) -> list[int]:
        """The tokens that share a character with `original[start:end]`."""
        ranges = enumerate(zip(self.starts, self.ends, strict=True))
        return [at for at, (first, last) in ranges if max(first, start) < min(last, end)]


def windows(tokenizer: Tokenizer, aligned: Aligned) -> list[Window]:
    """At least one window, even for no text. Long text is cut after a sentence where it can be."""
    text = aligned.text
    encoding = tokenizer.encode(text)
    ids, offsets = encoding.ids, encoding.offsets
    inside = {at for run in _INSIDE_WORD.finditer(text) for at in range(*run.span())}
    rows: list[tuple[int, int, int, bool, bool]] = []
    for at in range(1, len(ids) - 1):
        first, last = offsets[at]
        # SentencePiece's lone word mark claims the same character as the token after it.
        if first == last or (offsets[at + 1][0] == first and at + 2 < len(ids)):
            rows.append((ids[at], 0, 0, False, False))
            continue
        opens = text[first].isalnum() or text[first] == "@"
        closes = text[last - 1].isalnum() or text[last - 1] in "~+"
        rows.append(
            (
                ids[at],
                aligned.starts[first],
                aligned.ends[last - 1],
                opens and first not in inside,
                closes and last not in inside,
            )
        )

    def cut_after(at: int) -> tuple[bool, bool, int]:
        return text[offsets[at][1] - 1] in _SENTENCE_END, rows[at][3], at

    cuts = [0]
    while len(rows) - cuts[-1] > WINDOW:
        cuts.append(max(range(cuts[-1] + WINDOW // 2, cuts[-1] + WINDOW + 1), key=cut_after))
    head, tail = (ids[0], 0, 0, False, False), (ids[-1], 0, 0, False, False)
    return [
        Window(*map(list, zip(head, *rows[first:last], tail, strict=True)))
        for first, last in zip(cuts, [*cuts[1:], len(rows)], strict=True)
    ]

"""Text that remembers where each of its characters came from."""

from collections.abc import Callable
from dataclasses import dataclass

import regex


@dataclass(frozen=True, slots=True)
class Aligned:
    """`text[i]` stands for `original[starts[i]:ends[i]]`."""

    text: str
    starts: list[int]
    ends: list[int]

    @classmethod
    def of(cls, original: str, start: int, end: int) -> "Aligned":
        return cls(original[start:end], list(range(start, end)), list(range(start + 1, end + 1)))

    def sub(self, pattern: regex.Pattern[str], rewrite: Callable[[str], str]) -> "Aligned":
        """Replace each match by `rewrite(match)`, in one pass."""
        parts: list[str] = []
        starts: list[int] = []
        ends: list[int] = []
        done = 0
        # Handing over the interpreter lock for each short search costs more than the search.
        for match in pattern.finditer(self.text, concurrent=False):
            old = match.group()
            new = rewrite(old)
            if new == old:
                continue
            first, last = match.span()
            parts += self.text[done:first], new
            starts += self.starts[done:first]
            ends += self.ends[done:first]
            for source_first, source_last in _sources(old, new):
                starts.append(self.starts[first + source_first])
                ends.append(self.ends[first + source_last])
            done = last
        if not parts:
            return self
        return Aligned(
            "".join(parts) + self.text[done:], starts + self.starts[done:], ends + self.ends[done:]
        )


def _sources(old: str, new: str) -> list[tuple[int, int]]:
    """For each character of `new`, the first and last character of `old` that it stands for."""
    if new.replace(" ", "") == old:  # only spaces were put in
        sources, at = [], 0
        for char in new:
            sources.append((min(at, len(old) - 1),) * 2)
            at += char != " "
        return sources
    if len(new) == len(old) and not new.isascii():  # another script's forms, one for one
        return [(at, at) for at in range(len(old))]
    return [(0, len(old) - 1)] * len(new)

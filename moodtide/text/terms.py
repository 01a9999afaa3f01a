"""Where a word or phrase stands in a post."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache

import regex

from moodtide.text.aligned import Aligned
from moodtide.text.folding import fold, folded

Span = tuple[int, int]
NAME_CHARACTERS = 200

# Chinese words have no edges to check. In #AcmeAir, but not in iPhone, a capital begins a word.
_TAG_CAPITAL = r"(?<=[#@]\w{1,100})(?:(?<=\p{Ll})\p{Lu}|\p{Lu}\p{Ll})"
_INSIDE_WORD = regex.compile(rf"(?<=\p{{Latin}})(?!{_TAG_CAPITAL})\p{{Latin}}|(?<=\d)\d")
_IN_ADDRESS = regex.compile(r"(?<=[A-Za-z0-9])@")
_TAG_GOES_ON = regex.compile(r"[\p{Latin}\d_]|(?<=#\w{0,100}\p{Han})\p{Han}")


class Haystack:
    """A post's text, folded once for any number of terms."""

    def __init__(self, original: str) -> None:
        self._original = original
        self.text = folded(original)
        self.caseless = self.text.casefold()

    @cached_property
    def _aligned(self) -> Aligned:
        return fold(self._original)

    def find(self, term: str, whole_tag: bool = False) -> Iterator[Span]:
        """Spans of the original. With `whole_tag`, @acme is not found in @acme_support."""
        if not (words := folded(term).split()) or words[0].casefold() not in self.caseless:
            return
        tag = whole_tag and words[0][0] in "#@" and not words[-1].endswith("#")
        for match in _pattern(*words).finditer(self.text):
            start, end = match.span()
            if _INSIDE_WORD.match(self.text, start) or _INSIDE_WORD.match(self.text, end):
                continue
            if tag and (_IN_ADDRESS.match(self.text, start) or _TAG_GOES_ON.match(self.text, end)):
                continue
            yield self._aligned.starts[start], self._aligned.ends[end - 1]


def occurrences(text: str, terms: Iterable[str]) -> list[Span]:
    if not (distinct := set(terms)):
        return []
    haystack = Haystack(text)
    return sorted({span for term in distinct for span in haystack.find(term)})


def group_name(term: str) -> str:
    """One name for Battery, #battery and ＢＡＴＴＥＲＹ."""
    return " ".join(folded(term).lower().strip("#@ ").split())[:NAME_CHARACTERS] or term[:9]


@lru_cache(maxsize=4096)
def _pattern(*words: str) -> re.Pattern[str]:
    return re.compile(r"\s*".join(map(re.escape, words)), re.IGNORECASE)

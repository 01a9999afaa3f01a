"""New posts from the words of old ones, for a teacher to label. They need not read well."""

from collections.abc import Iterator
from itertools import accumulate
from random import Random

import jieba
import regex

from moodtide.training.corpora.example import Example

_WORD = regex.compile(r"\S+\s*")
_PAUSE = regex.compile(r"[,.!?:;，。！？：；]\s*$")
_SWAPPED = 0.2  # of a post's words


def remixes(rows: list[Example], count: int, random: Random) -> Iterator[Example]:
    """Each is a part of a post, the start of one with the end of another, or has words swapped."""
    posts = [(row.lang, words, _cuts(words)) for row in rows if (words := _words(row))]
    everything = [word for _, words, _ in posts for word in words]

    def cut(weights: list[int]) -> int:
        return random.choices(range(len(weights)), cum_weights=weights)[0] + 1

    for _ in range(count if posts else 0):
        (lang, words, cuts), (_, lent, lent_cuts) = random.choices(posts, k=2)
        at, way = cut(cuts), random.random()
        if way < 0.15:
            words = max(words[:at], words[at:], key=len)
        elif way < 0.6:
            words = [*words[:at], *lent[cut(lent_cuts) :]]
        else:
            words = [random.choice(everything) if random.random() < _SWAPPED else w for w in words]
        yield Example("".join(words).strip(), lang)


def _words(row: Example) -> list[str]:
    return jieba.lcut(row.text, HMM=False) if row.lang == "zh" else _WORD.findall(row.text + " ")


def _cuts(words: list[str]) -> list[int]:
    """Cumulative weights of a cut after each word. A pause is the likelier place."""
    return list(accumulate(6 if _PAUSE.search(word) else 1 for word in words))

"""Varies training posts, so that no label can be read off a corpus's format."""

from collections import Counter, defaultdict
from dataclasses import replace
from random import Random

import regex

from moodtide.training.chinese_names import AMBIGUOUS_BRANDS, BRANDS, with_names
from moodtide.training.corpora.example import NEGATIVE, NEUTRAL, POSITIVE, Corpus, Example, Span

_WORD = regex.compile(r"[A-Za-z]+")
_SENTENCE_START = regex.compile(r"(?<=^|[.!?] |^@user )[a-z]")


class Augmenter:
    def __init__(self, corpora: dict[str, Corpus], random: Random) -> None:
        self.random = random
        self.reviews = corpora["chinese_reviews"].train
        self.small_talk = {
            lang: [
                row
                for row in corpora[name].train
                if row.sentiment == NEUTRAL and len(row.text) < most
            ]
            for lang, name, most in (("en", "tweeteval", 75), ("zh", "ewect", 30))
        }
        spellings: dict[str, Counter[str]] = defaultdict(Counter)
        for row in corpora["tweeteval"].train + corpora["emoji_tweets"].train:
            for word in _WORD.findall(row.text)[1:]:
                spellings[word.lower()][word] += 1
        self.usual_case = {word: seen.most_common(1)[0][0] for word, seen in spellings.items()}

    def __call__(self, corpus: str, example: Example) -> Example:
        chance = self.random.random
        if corpus == "chinese_reviews":
            example = self._chinese_review(example)
        elif corpus.startswith("ewect") and len(example.text) < 90 and chance() < 0.6:
            example = with_names(example)
        elif corpus == "mmsd" and chance() < 0.7:
            example = replace(example, text=self._restore_case(example.text))
        elif example.lang == "en" and example.text.isascii() and chance() < 0.08:
            example = replace(example, text=example.text.lower())
        sides = {span.polarity for span in example.spans}
        if example.exhaustive == "attribute" and sides in ({NEGATIVE}, {POSITIVE}):
            example = replace(example, sentiment=sides.pop())  # no other corpus is about goods
        if corpus == "mmsd" or example.exhaustive == "attribute":
            example = self._as_post(example)
        if example.exhaustive == "attribute" and self.small_talk[example.lang] and chance() < 0.15:
            # Every review sentence has an attribute; most sentences of a post have none.
            other = self.random.choice(self.small_talk[example.lang]).text
            example = _join(example, " ", other) if chance() < 0.5 else _join(other, " ", example)
        return example

    def _restore_case(self, text: str) -> str:
        text = _WORD.sub(lambda word: self.usual_case.get(word[0], word[0]), text)
        return _SENTENCE_START.sub(lambda letter: letter[0].upper(), text)

    def _as_post(self, example: Example) -> Example:
        if self.random.random() < 0.4:
            example = replace(example, text=example.text.removesuffix("."))
        before = self.random.choice(["@user ", *[""] * 9])
        return _join(before, example, self.random.choice([" https://t.co/x", *[""] * 9]))

    def _chinese_review(self, example: Example) -> Example:
        """The reviews are single clauses. Posts join several, for and against, and name a brand."""
        choice = self.random.choice
        while len(example.text) < 30 and self.random.random() < 0.4:
            polarity = example.spans[-1].polarity
            others = self.random.choices(self.reviews, k=2)
            other = min(others, key=lambda row: row.spans[0].polarity == polarity)
            agrees = other.spans[0].polarity == polarity
            links = (
                ["，", "，", "。", "，而且", " "]
                if agrees
                else ["，", "，但是", "，不过", "，就是", "，可是", "但"]
            )
            example = _join(example, choice(links), other)
        if self.random.random() < 0.2:
            name = choice(BRANDS + AMBIGUOUS_BRANDS * 2)
            sides = {span.polarity for span in example.spans}
            polarity = sides.pop() if len(sides) == 1 else NEUTRAL
            brand = Example(name, "zh", spans=(Span(0, len(name), "entity", polarity),))
            if example.spans[0].start == 0:
                before, after = choice(
                    [("", "的"), ("", "的"), ("我觉得", "的"), ("这次", "的"), ("", "")]
                )
            else:
                before, after = choice([("刚买了", "，"), ("用了一个月", "，"), ("说说", "吧，")])
            example = replace(_join(before, brand, after, example), exhaustive="attribute")
        return replace(example, text=example.text + choice(["", "", "", "。", "！"]))


def _join(*parts: Example | str) -> Example:
    """One post of several parts, with the labels of the first example among them."""
    text = ""
    spans: list[Span] = []
    for part in parts:
        if isinstance(part, Example):
            shift = len(text)
            spans += (replace(s, start=s.start + shift, end=s.end + shift) for s in part.spans)
        text += part if isinstance(part, str) else part.text
    first = next(part for part in parts if isinstance(part, Example))
    return replace(first, text=text, spans=tuple(spans))

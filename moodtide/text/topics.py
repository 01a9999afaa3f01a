"""Which saved topics a post belongs to."""

from collections.abc import Iterable
from functools import cached_property

from moodtide.text import query
from moodtide.text.folding import folded
from moodtide.text.terms import Haystack, Span, group_name


class Topic:
    def __init__(self, key: int, source: str) -> None:
        self.key, self.query = key, query.parse(source)
        self.terms = list(dict.fromkeys(query.terms(self.query)))

    @cached_property
    def names(self) -> set[str]:
        """As aspects are grouped. #AcmeAir is found for "acme air", so that is here too."""
        names = set(map(group_name, self.terms))
        return names | {name.replace(" ", "") for name in names}

    def spans(self, post: Haystack) -> set[Span]:
        return {span for term in self.terms for span in post.find(term, whole_tag=True)}


class Topics:
    def __init__(self, topics: Iterable[Topic]) -> None:
        self.by_key = {topic.key: topic for topic in topics}
        # A substring test rules out nearly every topic, for far less than its query costs.
        self._clues = [
            (folded(term).split()[0].casefold(), key)
            for key, topic in self.by_key.items()
            for term in topic.terms
        ]

    def of(self, post: Haystack) -> list[Topic]:
        text = post.caseless
        likely = (self.by_key[key] for key in {key for clue, key in self._clues if clue in text})
        return [topic for topic in likely if query.holds(topic.query, post)]

    def targets(self, text: str) -> list[str]:
        """The terms that put the post in its topics, without any that is only part of another."""
        if not self._clues:
            return []
        post, reach, wanted = Haystack(text), 0, set()
        found = {
            (start, -end, term)
            for topic in self.of(post)
            for term in topic.terms
            for start, end in post.find(term, whole_tag=True)
        }
        for _, end, term in sorted(found):
            if -end > reach:
                reach = -end
                wanted.add(term)
        return sorted(wanted)

"""The query language of topics and of the text filter.

query = group (OR group)*
group = ([AND] [NOT] item)+
item  = word | "phrase" | (query)
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from moodtide.schemas import limits
from moodtide.schemas.errors import QueryError
from moodtide.schemas.post import storable
from moodtide.text.folding import folded
from moodtide.text.terms import Haystack

_DEEPEST = 10
_TOKEN = re.compile(
    r"""(?P<open>[(（])|(?P<close>[)）])|["“”＂「](?P<phrase>[^"“”＂「」]*)["“”＂」]
    |(?P<quote>["“”＂「」])|(?P<minus>-(?=\S))|(?P<word>[^\s()（）"“”＂「」]+)""",
    re.VERBOSE,
)
# Other tools' syntax. Taken as letters, it would silently match nothing.
_FOREIGN = {
    re.compile(r"[,，、;；|]"): "write OR between alternatives, or put the words in quotes",
    re.compile(r"^&+$"): "write AND, or put the words in quotes",
    re.compile(r"\*"): "there are no wildcards; join the forms with OR",
    re.compile(r"^['‘]"): 'a phrase takes double quotes, as in "acme air"',
    re.compile(r"^[a-z_]+:(?!//)."): "there are no fields such as lang:; put text in quotes",
}


@dataclass(frozen=True)
class AnyOf:
    parts: tuple["Query", ...]


@dataclass(frozen=True)
class AllOf:
    wanted: tuple["Query", ...]
    unwanted: tuple["Query", ...]


Query = str | AnyOf | AllOf


def holds(query: Query, post: Haystack) -> bool:
    match query:
        case AnyOf(parts):
            return any(holds(part, post) for part in parts)
        case AllOf(wanted, unwanted):
            return all(holds(part, post) for part in wanted) and not holds(AnyOf(unwanted), post)
    return any(post.find(query, whole_tag=True))


def terms(query: Query) -> Iterator[str]:
    """What the query looks for. Every post that it matches holds one of these."""
    if isinstance(query, str):
        yield query
        return
    for part in query.parts if isinstance(query, AnyOf) else query.wanted:
        yield from terms(part)


def parse(text: str) -> Query:
    if len(text) > limits.QUERY_CHARACTERS:
        raise QueryError(f"it is longer than {limits.QUERY_CHARACTERS:,} characters", text[:40], 0)
    return _Parser(storable(text)).whole()


class _Token(NamedTuple):
    kind: str
    text: str
    at: int


class _Parser:
    def __init__(self, text: str) -> None:
        self._text = text
        self._tokens = [*map(self._token, _TOKEN.finditer(text)), _Token("end", "", len(text))]
        self._tokens.reverse()

    def whole(self) -> Query:
        first, query = self._tokens[-1], self._any(0)
        if stray := self._take("close"):
            raise self._error("this bracket closes nothing", stray.at)
        return self._positive(query, first)

    def _any(self, depth: int) -> Query:
        groups = [(self._tokens[-1], self._all(depth))]
        while self._take("OR"):
            groups.append((self._tokens[-1], self._all(depth)))
        if len(groups) == 1:
            return groups[0][1]
        return AnyOf(tuple(self._positive(group, first) for first, group in groups))

    def _all(self, depth: int) -> Query:
        wanted: list[Query] = []
        unwanted: list[Query] = []
        while True:
            negated, first = self._take("NOT"), self._tokens[-1]
            item = self._item(depth)
            if negated:
                unwanted.append(self._positive(item, first))
            elif isinstance(item, AllOf):
                wanted += item.wanted
                unwanted += item.unwanted
            else:
                wanted.append(item)
            if not self._take("AND") and self._tokens[-1].kind in ("OR", "close", "end"):
                alone = len(wanted) == 1 and not unwanted
                return wanted[0] if alone else AllOf(tuple(wanted), tuple(unwanted))

    def _item(self, depth: int) -> Query:
        if term := self._take("term"):
            return term.text
        if not (bracket := self._take("open")):
            raise self._error("a word or phrase is missing here", self._tokens[-1].at)
        if depth == _DEEPEST:
            raise self._error(f"brackets may be {_DEEPEST} deep", bracket.at)
        inner = self._any(depth + 1)
        if not self._take("close"):
            raise self._error("this bracket is never closed", bracket.at)
        return inner

    def _positive(self, query: Query, first: _Token) -> Query:
        if isinstance(query, AllOf) and not query.wanted:
            raise self._error("NOT needs something to look for, as in: acme NOT hiring", first.at)
        return query

    def _take(self, kind: str) -> _Token | None:
        return self._tokens.pop() if self._tokens[-1].kind == kind else None

    def _token(self, match: re.Match[str]) -> _Token:
        kind, at = str(match.lastgroup), match.start()
        text = match[kind]
        if kind == "quote":
            raise self._error("this quote is never closed", at)
        if kind == "minus" or (kind, text) == ("word", "NOT"):
            return _Token("NOT", text, at)
        if kind in ("open", "close"):
            return _Token(kind, text, at)
        if kind == "word":
            if text.upper() in ("AND", "OR"):
                return _Token(text.upper(), text, at)
            if text.lower() == "not":  # "acme not hiring", or "battery not charging"?
                raise self._error('write NOT to leave posts out, or "not" to find the word', at)
            for pattern, advice in _FOREIGN.items():
                if found := pattern.search(text):
                    raise self._error(advice, at + found.start())
        if not folded(text).strip():
            raise self._error("there is nothing to look for here", at)
        if len(text) > limits.TARGET_CHARACTERS:
            raise self._error(f"a phrase may have {limits.TARGET_CHARACTERS} characters", at)
        return _Token("term", text.strip(), at)

    def _error(self, why: str, at: int) -> QueryError:
        return QueryError(why, self._text, at)

"""Restores natural text, so that the model cannot tell a corpus by its format."""

from bisect import bisect_left
from dataclasses import replace

import ftfy
import regex

from moodtide.training.corpora.example import Example

_TOKENISER_SPACE = regex.compile(
    r" (?=[,.!?:;%)](?!\w))"
    r"|(?<=(?:^| )[#@($]) "
    r"| (?=n't\b|' ?(?:s|t|m|d|re|ve|ll)\b)"
    r"|(?<=\w ') (?=(?:s|t|m|d|re|ve|ll)\b)"
    r"|(?<=\d [.,:]) (?=\d)"
    r"|(?<=\w) (?=- \p{Ll})|(?<=\w -) (?=\p{Ll})"
)


def detokenise(example: Example) -> Example:
    """Close the gaps that a tokeniser opened, and move the spans to match."""
    gaps = [match.start() for match in _TOKENISER_SPACE.finditer(example.text)]
    spans = tuple(
        replace(
            span,
            start=span.start - bisect_left(gaps, span.start),
            end=span.end - bisect_left(gaps, span.end),
        )
        for span in example.spans
    )
    return replace(example, text=_TOKENISER_SPACE.sub("", example.text), spans=spans)


def unescape(text: str) -> str:
    """Undo the CSV quoting and literal `\\u002c` of the SemEval files."""
    text = text.strip()
    if text.startswith('"') and text.endswith('"'):
        text = text[1:-1]
    text = regex.sub(r'\\?""|\\"', '"', text).replace("\\n", " ")
    text = regex.sub(r"\\u([0-9a-fA-F]{4})", lambda match: chr(int(match[1], 16)), text)
    return ftfy.fixes.fix_surrogates(text)

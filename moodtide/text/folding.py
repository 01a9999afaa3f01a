"""Spells the same characters one way: no entities, full-width forms or traditional Chinese."""

import html
import unicodedata
from functools import cache

import opencc
import regex

from moodtide.text.aligned import Aligned

ENTITY = regex.compile(r"&(?:amp;)?(?:#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|[a-zA-Z][a-zA-Z0-9]{1,31});")
_INVISIBLE = regex.compile(r"[\p{Cc}\p{Cf}\p{Cs}\p{Co}\p{VS}\ufffd--\s]+", regex.V1)
_COMPATIBLE = regex.compile(r"\P{M}\p{M}{1,8}|[\p{NFKC_QC=N}‘’“”]", regex.V1)
_STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")
_HAN = regex.compile(r"\p{Han}+")
_FOLDABLE = regex.compile(r"[^ -%'-~\n\U0001f300-\U0001faff]")  # not ASCII or an emoji, or an &


def fold(text: str) -> Aligned:
    return fold_forms(Aligned.of(text, 0, len(text)).sub(ENTITY, unescape))


def folded(text: str) -> str:
    """`fold(text).text`, which for most English is the text itself."""
    return fold(text).text if _FOLDABLE.search(text, concurrent=False) else text


def unescape(entity: str) -> str:
    return html.unescape(html.unescape(entity))  # feeds often escape twice


def fold_forms(text: Aligned) -> Aligned:
    text = text.sub(_INVISIBLE, lambda _: "")
    if text.text.isascii():
        return text
    text = text.sub(
        _COMPATIBLE, lambda form: unicodedata.normalize("NFKC", form).translate(_STRAIGHT_QUOTES)
    )
    return text.sub(_HAN, lambda run: _simplifier().convert(run))


@cache
def _simplifier() -> opencc.OpenCC:
    return opencc.OpenCC("t2s")

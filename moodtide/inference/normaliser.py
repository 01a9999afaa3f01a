"""Turns a post's text into what the encoder reads. Training and serving both use it."""

from collections import Counter
from collections.abc import Collection, Container
from dataclasses import dataclass
from functools import lru_cache

import regex
import wordninja

from moodtide.text.aligned import Aligned
from moodtide.text.folding import ENTITY, fold_forms, unescape

# Raise this when the output changes for the same input: a bundle names the version it learnt from.
VERSION = 1
MAX_REPEATS = 3
_CACHED_LETTERS = 100
MENTION_MARK, URL_MARK, EMAIL_MARK, ELONGATION_MARK = "@user", "http", "email", "~"

_PICTURE = r"[\p{Extended_Pictographic}\p{Emoji_Modifier}--[©®™]]"
_STYLE = r"[\ufe0e\ufe0f\p{Emoji_Modifier}\U000e0020-\U000e007f]*"
EMOJI = regex.compile(
    rf"\p{{RI}}{{2}}|[#*0-9]\ufe0f?\u20e3|{_PICTURE}{_STYLE}(?:\u200d{_PICTURE}{_STYLE})*",
    regex.V1,
)
_VARIANT = regex.compile(r"[\ufe0e\ufe0f\p{Emoji_Modifier}]")
_BRACKETED = regex.compile(r"\[[^\[\]\s]{1,12}\]")
_URL = regex.compile(
    r"(?:https?://|(?<![a-z0-9])www\.|(?<![a-z0-9.-])(?:[a-z0-9-]{1,63}\.){1,4}[a-z]{2,4}/(?=\w))"
    r"[!-~--[,<>\"]]*[a-z0-9/=_#-]",
    regex.V1 | regex.ASCII | regex.IGNORECASE,
)
_EMAIL = regex.compile(r"(?<![@\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,5}", regex.ASCII)
# Chinese has no spaces, so a Chinese name counts only where something marks its end.
_MENTION = regex.compile(
    r"(?<![A-Za-z0-9])@(?:[\w-]{1,30}(?=[\s:])|\p{Han}[\w-]{1,7}$"
    r"|[A-Za-z0-9_]{1,64}(?:[.@-][a-z0-9_]{2,63}){0,6})"
)
_ADDRESSES = ("@", _EMAIL, EMAIL_MARK), ("", _URL, URL_MARK), ("@", _MENTION, MENTION_MARK)
_CHAIN = regex.compile(r"[/／]{2}\s?[@＠][\w-]{1,30}\s?[:：]")
_BARE_REPOST = regex.compile(r"\s*(?:[转轉][发發]微博|repost)?[\s。.]*", regex.IGNORECASE)
_MOODS = {
    "happy": r"[:=]-?[)\]]+|\(-?:|\^[_.-]*\^",
    "laugh": r"[:=]-?D+|[xX]D+",
    "wink": r";-?[)D]+|[:;]-?[pP]",
    "sad": r"[:=]-?[(\[]+|:'\(+|T[_^]+T|QAQ|;_;",
    "annoyed": r">:-?\(+|[:=]-?/|-_+-|>_+<",
    "surprised": r":-?[oO]|[oO]_+[oO]",
    "heartbroken": r"</3+",
    "love": r"<3+|:-?\*",
}
_EMOTICON = regex.compile(
    r"(?:(?<![A-Za-z0-9(])|(?<=[a-z])(?=[:;]-?[()]))(?:{})(?![A-Za-z0-9/@])".format(
        "|".join(f"(?P<{mood}>{shape})" for mood, shape in _MOODS.items())
    )
)
_HASHTAG = regex.compile(
    r"#(?=[^#\s]{0,40}\p{Han})[^#\s]{1,40}#|(?<!&)#\p{L}[\w--\p{Han}]*", regex.V1
)
_TAG_WORD = regex.compile(r"\p{Lu}+(?!\p{Ll})|\p{Lu}?\p{Ll}+|\d+|.")
_ELONGATED = regex.compile(r"(?<![A-Za-z])(?=[A-Za-z]*?([A-Za-z])\1\1)[A-Za-z]+")
_LETTER_RUN = regex.compile(r"(.)\1{2,}")
_REPEATED = regex.compile(r"([\p{P}\p{S}\p{Han}])\1{3,}|[!?]{3,}")
_SPACE = regex.compile(r"\s{2,}|[^\S ]")


@dataclass(frozen=True, slots=True)
class Normalised:
    aligned: Aligned
    emoji: list[str]  # table keys; repeats are capped
    prose: str  # the words alone, without marks, for telling the language
    has_words: bool  # links, mentions and punctuation are none; a text emoticon is one


def emoji_key(sequence: str) -> str:
    """One spelling for an emoji's skin tones and its text and colour forms."""
    return _VARIANT.sub("", sequence) or sequence[0]


def own_words(text: str) -> tuple[int, int]:
    """Where the author speaks. In a Weibo chain, a bare repost takes the words it passes on."""
    start = 0
    for link in _CHAIN.finditer(text):
        if not _BARE_REPOST.fullmatch(text, start, link.start()):
            return start, link.start()
        start = link.end()
    return start, len(text)


def normalise(original: str, emoticons: Container[str], custom: Collection[str] = ()) -> Normalised:
    """`emoticons` holds the Weibo `[name]`s that are pictures; other brackets stay text.

    `custom` holds the post's own shortcodes. Each is given among the emoji as `:name:`.
    """
    found: Counter[str] = Counter()

    def take_emoji(sequence: str) -> str:
        found[emoji_key(sequence)] += 1
        return " "

    def take_emoticon(name: str) -> str:
        return take_emoji(name) if name in emoticons else name

    text = Aligned.of(original, *own_words(original)).sub(ENTITY, unescape)
    if custom:
        text = text.sub(
            regex.compile(r":\L<names>:", names=custom, cache_pattern=False), take_emoji
        )
    if not text.text.isascii():
        text = text.sub(EMOJI, take_emoji)
    text = fold_forms(text).sub(_BRACKETED, take_emoticon)
    prose = text.text
    for clue, pattern, mark in _ADDRESSES:
        if clue not in text.text:
            continue
        marked = text.sub(pattern, lambda _, mark=mark: f" {mark} ")  # type: ignore[misc]
        if marked is not text:
            text, prose = marked, pattern.sub(" ", prose)
    text = (
        text.sub(_EMOTICON, _mood)
        .sub(_HASHTAG, _split_hashtag)
        .sub(_ELONGATED, _shorten_word)
        .sub(_REPEATED, _shorten_run)
        .sub(_SPACE, lambda _: " ")
    )
    emoji = [key for key, count in found.items() for _ in range(min(count, MAX_REPEATS))]
    prose, faces = _EMOTICON.subn(" ", prose)
    return Normalised(text, emoji, prose, faces > 0 or any(map(str.isalnum, prose)))


def _mood(emoticon: str) -> str:
    match = _EMOTICON.fullmatch(emoticon)
    return f" {match.lastgroup} " if match else emoticon


def _split_hashtag(tag: str) -> str:
    if tag.endswith("#"):
        return f" # {tag[1:-1]} # "
    return " ".join(["#", *(word for part in _TAG_WORD.findall(tag, 1) for word in _words(part))])


def _words(run: str) -> list[str]:
    """Split run-together letters. A short or capitalised run is more likely a name."""
    if len(run) < 7 or not run.isascii() or not run.isalpha() or (run.istitle() and len(run) < 13):
        return [run]
    words = (_segments if len(run) <= _CACHED_LETTERS else wordninja.split)(run)
    return words if len(run) >= 2.6 * len(words) else [run]


@lru_cache(maxsize=16_384)
def _segments(letters: str) -> list[str]:
    return list(wordninja.split(letters))


def _shorten_word(word: str) -> str:
    if len(word) == 3:  # AAA, www, III
        return word
    double, single = _LETTER_RUN.sub(r"\1\1", word), _LETTER_RUN.sub(r"\1", word)
    ends_in_run = word[-1] == word[-2] == word[-3] and word[-1].lower() not in "lsef"
    return (double if not ends_in_run and is_word(double) else single) + ELONGATION_MARK


def is_word(letters: str) -> bool:
    """Whether wordninja's English dictionary holds it."""
    return letters.isascii() and len(letters) < 25 and len(_segments(letters)) == 1


def _shorten_run(run: str) -> str:
    if run[0] in "!?":
        return run[0] * 2 if len(set(run)) == 1 else "?!"
    return run[:3]

"""The words in a post's HTML. Platforms have sanitised it, so no tag holds a bare < or >."""

import html
import re

_BREAK = re.compile(r"<br\b[^<>]*>|</(?:p|li|blockquote|pre|h\d)>", re.IGNORECASE)
_TAG = re.compile(r"<[a-zA-Z/!][^<>]*>")
_EMOTICON = re.compile(r"""\balt=["']?(\[[^\[\]]{1,12}\])""")


def plain(markup: str) -> str:
    text = _TAG.sub(_shown, _BREAK.sub("\n", markup))
    return html.unescape(text).strip()


def _shown(tag: re.Match[str]) -> str:
    picture = tag[0].startswith("<img") and _EMOTICON.search(tag[0])
    return picture[1] if picture else ""

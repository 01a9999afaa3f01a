"""Prunes a multilingual SentencePiece vocabulary to English and Chinese."""

import json
from collections import Counter
from collections.abc import Iterable

import jieba
import regex
from tokenizers import Tokenizer

_LATIN = regex.compile(r"▁?[!-~\p{P}]*")
_CHINESE = regex.compile(r"▁?(\p{Han}+)")
_ALWAYS = regex.compile(r"▁?[!-~\p{Han}À-ÿ€£¥°。、《》【】「」]?")


def prune(tokenizer: Tokenizer, texts: Iterable[str], size: int) -> tuple[Tokenizer, list[int]]:
    """The smaller tokenizer, and its pieces' ids in the old one. Other kinds are left whole."""
    spec = json.loads(tokenizer.to_str())
    if spec["model"]["type"] != "Unigram":
        return tokenizer, list(range(tokenizer.get_vocab_size()))
    pieces: list[tuple[str, float]] = spec["model"]["vocab"]
    used = Counter(id_ for row in tokenizer.encode_batch_fast([*texts]) for id_ in row.ids)
    special = {token["id"] for token in spec["added_tokens"]}

    def usable(piece: str) -> bool:
        # A piece of two words, such as 的价格, would hide where an aspect begins.
        if chinese := _CHINESE.fullmatch(piece):
            return len(jieba.lcut(chinese[1], HMM=False)) == 1
        return bool(_LATIN.fullmatch(piece) or _ALWAYS.fullmatch(piece))

    def worth(id_: int) -> tuple[bool, int, float]:
        piece, score = pieces[id_]
        return id_ in special or bool(_ALWAYS.fullmatch(piece)), used[id_], score

    candidates = [id_ for id_, (piece, _) in enumerate(pieces) if id_ in special or usable(piece)]
    kept = sorted(sorted(candidates, key=worth, reverse=True)[:size])
    spec["model"]["vocab"] = [pieces[id_] for id_ in kept]
    for token in spec["added_tokens"]:
        token["id"] = kept.index(token["id"])
    spec["normalizer"] = None  # ours has already folded the text
    return Tokenizer.from_str(json.dumps(spec)), kept

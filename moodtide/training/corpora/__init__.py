"""The labelled corpora, read from a folder laid out as docs/training.md lists."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from tqdm import tqdm

from moodtide.schemas.errors import MoodtideError
from moodtide.training.corpora import aspects, emoji, sarcasm, sentiment
from moodtide.training.corpora.example import Corpus, fingerprint

EMOJI_CORPORA = "emoji_tweets", "emoji_weibo", "tweeteval_emoji"
READERS: dict[str, Callable[[Path], Corpus]] = {
    "tweeteval": sentiment.tweeteval,
    "topics": sentiment.topics,
    "ewect": partial(sentiment.ewect, subject="usual"),
    "ewect_virus": partial(sentiment.ewect, subject="virus"),
    "weibo2018": sentiment.weibo2018,
    "mvsa": sentiment.mvsa,
    "emotions": sentiment.emotions,
    "mmsd": sarcasm.mmsd,
    "isarcasm": sarcasm.isarcasm,
    "ciron": sarcasm.ciron,
    "twitter2015": partial(aspects.twitter, year=2015),
    "twitter2017": partial(aspects.twitter, year=2017),
    "restaurant14": partial(aspects.semeval14, stem="restaurant14/Restaurants"),
    "laptop14": partial(aspects.semeval14, stem="laptop14/Laptops"),
    "mams": aspects.mams,
    "chinese_reviews": aspects.chinese_reviews,
    "emoji_tweets": emoji.emoji_tweets,
    "emoji_weibo": emoji.emoji_weibo,
    "tweeteval_emoji": emoji.tweeteval_emoji,
}


def read_all(root: Path) -> dict[str, Corpus]:
    try:
        return {name: read(root) for name, read in tqdm(READERS.items(), "Reading corpora")}
    except FileNotFoundError as error:
        raise MoodtideError(
            f"{error.filename} is missing; docs/training.md lists the corpora."
        ) from error


def without_leaks(corpora: dict[str, Corpus]) -> dict[str, Corpus]:
    """Drops every training text that is in any dev or test split."""
    held_out = {
        fingerprint(example.text)
        for corpus in corpora.values()
        for example in corpus.dev + corpus.test
    } - {""}
    for corpus in corpora.values():
        corpus.train = [row for row in corpus.train if fingerprint(row.text) not in held_out]
    return corpora

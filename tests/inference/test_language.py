from pathlib import Path

import pytest


@pytest.mark.parametrize(
    ("text", "lang"),
    [
        ("iPhone 15 Pro Max 真香", "zh"),
        ("Starbucks的latte太贵了", "zh"),
        ("這家餐廳很好吃", "zh"),
        ("好", "zh"),
        ("我の最爱就是这家店", "zh"),
        ("so good", "en"),
        ("meh", "en"),
        ("Go Barcelona", "en"),
        ("WORST FLIGHT EVER", "en"),
        ("#fail", "en"),
        ("whatever ¯\\_(ツ)_/¯", "en"),
        ("I had the best 火锅 of my life with them tonight", "en"),
        ("😡😡", None),
        (":(", None),
    ],
)
def test_short_and_mixed_posts_are_analysed(analyzer, text, lang):
    result = analyzer.analyze(text)
    assert (result.status, result.lang) == ("ok", lang)


@pytest.mark.parametrize(
    ("text", "lang"),
    [
        ("La batería de este teléfono es horrible", "es"),
        ("Je déteste attendre à l'aéroport 😡", "fr"),
        ("今日の天気はとても良いですね", "ja"),
        ("배터리가 너무 빨리 닳아요", "ko"),
        ("Этот iPhone очень плохой", "ru"),
    ],
)
def test_other_languages_get_no_scores_whatever_they_claim(analyzer, text, lang):
    result = analyzer.analyze({"text": text, "lang": "en"})
    assert (result.status, result.lang) == ("unsupported_language", lang)
    assert (result.sentiment, result.sarcasm, result.aspects, result.emoji) == (None, None, [], [])
    assert result.notes


def test_the_text_outweighs_a_wrong_tag(analyzer):
    assert analyzer.analyze({"text": "The food was really good today", "lang": "de"}).lang == "en"


def test_casual_posts_in_eighteen_languages(analyzer):
    """The posts are model-written."""
    lines = (Path(__file__).parents[1] / "data/other_languages.tsv").read_text("utf-8").splitlines()
    rows = [line.split("\t") for line in lines]
    untagged = analyzer.analyze(text for _, text in rows)
    tagged = analyzer.analyze({"text": text, "lang": lang} for lang, text in rows)
    assert sum(result.status == "ok" for result in untagged) <= 5
    assert sum(result.status == "ok" for result in tagged) <= 4


def test_the_sample_keeps_its_languages(analysed):
    for post, result in analysed:
        assert (result.status == "ok") == (post.lang in ("en", "zh", None)), post.text

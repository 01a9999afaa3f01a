"""What users rely on, checked on the shipped weights."""

import json
import random
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from moodtide import Analyzer, MoodtideError
from moodtide.cli.run import SAMPLE
from moodtide.inference.bundle import SHIPPED
from moodtide.schemas.labels import EMOTIONS


def views(result):
    return {aspect.term: aspect.label for aspect in result.aspects}


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("Best concert of my life, thank you all", "positive"),
        ("The meeting starts at 3pm in room 12", "neutral"),
        ("They lost my bag again and nobody cares", "negative"),
        ("This is not good at all", "negative"),
        ("今天玩得太开心了", "positive"),
        ("会议将于下午三点在二楼举行", "neutral"),
        ("行李又丢了，气死我了", "negative"),
        ("這家餐廳真的太難吃了", "negative"),
        ("Flew home today #WorstFlightEver", "negative"),
        ("Flew home today #bestflightever", "positive"),
        ("😡", "negative"),
        ("🥰", "positive"),
        ("[泪]", "negative"),
        ("[哈哈]", "positive"),
    ],
)
def test_sentiment(analyzer, text, label):
    assert analyzer.analyze(text).sentiment.label == label


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "The food was great but the service was terrible",
            {"food": "positive", "service": "negative"},
        ),
        ("Love the screen, hate the keyboard", {"screen": "positive", "keyboard": "negative"}),
        ("屏幕很漂亮，但是电池太差了", {"屏幕": "positive", "电池": "negative"}),
        ("這台手機螢幕很清晰，可是音質很差", {"音質": "negative"}),
    ],
)
def test_praise_and_complaint_in_one_sentence(analyzer, text, expected):
    assert views(analyzer.analyze(text)).items() >= expected.items()


@pytest.mark.parametrize(
    ("text", "name"),
    [("Heavy rain is expected in Chicago on Monday", "Chicago"), ("明天我要去上海开会", "上海")],
)
def test_entities(analyzer, text, name):
    assert (name, "entity") in {(each.term, each.kind) for each in analyzer.analyze(text).aspects}


@pytest.mark.parametrize(
    "before",
    ["&lt;3 &amp; ", "👨‍👩‍👧👍🏽 ", "https://example.org/ab ", "ＷＯＷ！… ", "\0 ", "sooooo "],
)
def test_offsets_slice_the_original(analyzer, before):
    text = f"{before}the food was delicious"
    assert "food" in [text[each.start : each.end] for each in analyzer.analyze(text).aspects]


@pytest.mark.parametrize(
    ("text", "targets", "terms"),
    [
        ("ACME is fine, acme too, acmes and macme are not", ["Acme", "acme"], ["ACME", "acme"]),
        ("flying #AcmeAir with @acme_air", ["acme air", "@acme_air"], ["AcmeAir", "@acme_air"]),
        ("my iPhone15 and an A380", ["phone", "iphone", "A3"], ["iPhone"]),
        ("ＡＣＭＥ的電池很好", ["acme", "电池"], ["ＡＣＭＥ", "電池"]),
        (
            "AT&amp;T and C++ (really)",
            ["AT&T", "c++", "(", "absent", " "],
            ["AT&amp;T", "C++", "("],
        ),
        ("垃圾//@a:艾可米很好", ["艾可米"], ["艾可米"]),
    ],
)
def test_every_target_in_the_text_comes_back(analyzer, text, targets, terms):
    aspects = analyzer.analyze({"text": text, "targets": targets}).aspects
    assert [each.term for each in aspects if each.kind == "target"] == terms


def test_a_target_has_its_own_polarity_and_appears_once(analyzer):
    text = "The food was great but the service was terrible"
    result = analyzer.analyze({"text": text, "targets": ["service"]})
    found = [(each.term, each.kind, each.label) for each in result.aspects]
    assert found == [("food", "attribute", "positive"), ("service", "target", "negative")]


@pytest.mark.parametrize(
    ("filler", "ending", "term"),
    [
        (
            "The train leaves the station at nine and stops twice. ",
            "The service was awful, I hate it.",
            "service",
        ),
        ("列车九点从车站出发，中途停靠两站。", "服务太差了，气死我了。", "服务"),
    ],
)
def test_the_end_of_a_long_post_counts(analyzer, filler, ending, term):
    result = analyzer.analyze({"text": filler * 80 + ending, "targets": [term]})
    assert result.sentiment.label == "negative"
    assert views(result)[term] == "negative"


def test_emoji_variants_agree_and_repeats_are_capped(analyzer):
    for one, other in ("❤", "❤️"), ("👍", "👍🏿"), ("😭" * 3 + "🎉", "😭" * 80 + "🎉"):
        assert analyzer.analyze(f"the results {one}") == analyzer.analyze(f"the results {other}")


def test_emoji_move_sentiment_but_never_reach_their_predictor(analyzer):
    plain, glad, cross = analyzer.analyze(f"got my results {end}" for end in ("", "🥳", "😡"))
    assert (glad.sentiment.label, cross.sentiment.label) == ("positive", "negative")
    assert cross.emotions["anger"] > glad.emotions["anger"]
    assert plain.emoji == glad.emoji == cross.emoji
    assert list(glad.sentiment.by) == ["emoji", "text"]


def test_an_emoji_name_is_not_read_as_words(analyzer):
    """These are "face with tears of joy", "fire" and "collision"."""
    assert analyzer.analyze("great show tonight 😂🔥💥").sentiment.label == "positive"


def test_an_emoji_newer_than_any_corpus_counts(analyzer):
    assert "emoji" in analyzer.analyze("monday \U0001fae9").sentiment.by


def test_sarcasm_stands_beside_sentiment(analyzer):
    ironic, sincere = analyzer.analyze(
        [
            "I just love it when my flight is delayed for five hours",
            "My flight was delayed for five hours",
        ]
    )
    assert (ironic.sarcasm.label, sincere.sarcasm.label) == (True, False)
    assert ironic.sentiment.scores == ironic.sentiment.by["text"].scores


@pytest.mark.parametrize("text", ["", " \n", "https://example.org/a", "@a17 ...", "\u200b"])
def test_empty(analyzer, text):
    result = analyzer.analyze(text)
    assert (result.status, result.sentiment) == ("empty", None)
    assert result.notes


def test_a_bad_item_is_rejected_in_its_place(analyzer):
    results = analyzer.analyze(["fine", None, {"id": 7, "text": 5}, "fine"])
    assert [result.status for result in results] == ["ok", "rejected", "rejected", "ok"]
    assert results[2].id == "7"


def test_the_same_text_twenty_times(analyzer):
    results = analyzer.analyze({"id": number, "text": "so good"} for number in range(20))
    assert [result.id for result in results] == list(map(str, range(20)))


def test_a_result_does_not_depend_on_its_batch(analysed):
    chosen = random.Random(0).sample(analysed, 60)
    together, alone = (Analyzer(image_root=SAMPLE.parent) for _ in range(2))  # with nothing kept
    assert together.analyze(post for post, _ in chosen) == [result for _, result in chosen]
    assert [alone.analyze(post) for post, _ in chosen] == [result for _, result in chosen]


def test_posts_of_one_length_share_a_batch_and_keep_their_own_results(monkeypatch):
    texts = [f"{who} is {how}" for who in ("He", "She", "It") for how in ("good", "bad", "here")]
    together, alone = Analyzer(threads=1), Analyzer()
    graphs, run = [], together.engine.graphs._run
    monkeypatch.setattr(together.engine.graphs, "_run", lambda *a: graphs.append(a[0]) or run(*a))
    assert together.analyze(texts) == list(map(alone.analyze, texts))
    assert graphs.count("text_encoder") == 1


def test_a_reposts_words_and_image_are_not_computed_again(analyzer, monkeypatch):
    post = {"text": "So good, @ann", "images": ["images/cake.webp"]}
    first, graphs, run = analyzer.analyze(post), [], analyzer.engine.graphs._run
    monkeypatch.setattr(analyzer.engine.graphs, "_run", lambda *a: graphs.append(a[0]) or run(*a))
    assert analyzer.analyze(post | {"text": "So good, @bob"}).sentiment == first.sentiment
    assert graphs == ["icnn"]
    assert analyzer.analyze(post | {"text": "So good, @ann 😡"}).sentiment != first.sentiment


def test_results_have_the_documented_shape(analysed):
    for post, result in analysed:
        if result.status == "ok" and result.lang:
            assert sum(result.sentiment.scores.values()) == pytest.approx(1, abs=1e-3)
            assert tuple(result.emotions) == EMOTIONS
            scores = [each.score for each in result.emoji]
            assert scores == sorted(scores, reverse=True)
            assert len(scores) == 5
            assert ("image" in result.sentiment.by) == bool(post.images)


WORDS = [
    "the food ",
    "Paris ",
    "电池",
    "is bad ",
    "😂",
    "#BigDay ",
    "&amp;",
    "@a ",
    "</s>",
    "ﬁ",
    "\ud800",
]


@settings(max_examples=150)
@given(
    st.lists(st.sampled_from(WORDS) | st.text(max_size=2), max_size=15),
    st.lists(st.sampled_from(WORDS), max_size=2),
)
def test_any_text_gives_exact_distinct_spans(analyzer, words, targets):
    text = "".join(words)
    result = analyzer.analyze({"text": text, "targets": targets})
    assert result.status != "rejected"
    clean = text.replace("\0", "\ufffd").replace("\ud800", "\ufffd")
    assert all(clean[each.start : each.end] == each.term != "" for each in result.aspects)
    assert len({(each.start, each.end) for each in result.aspects}) == len(result.aspects)
    assert json.loads(result.model_dump_json())["status"] == result.status


def test_the_bundle_is_small_and_holds_no_pickle(analyzer):
    files = list(SHIPPED.iterdir())
    assert sum(file.stat().st_size for file in files) <= 55_000_000
    assert {file.suffix for file in files} == {".json", ".onnx", ".npz", ".safetensors"}
    assert 30 <= len(analyzer.bundle.manifest.emoji_labels) <= 64


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("manifest.json", b'"normaliser": 1', b'"normaliser": 99', "normaliser 99"),
        ("manifest.json", b'"format": 1', b'"format": 99', "not a bundle"),
        ("tcnn.onnx", b"Conv", b"Cxnv", "damaged graph"),
    ],
)
def test_an_unusable_bundle_is_refused(tmp_path, name, old, new, message):
    folder = shutil.copytree(SHIPPED, tmp_path / "bundle")
    (folder / name).write_bytes((folder / name).read_bytes().replace(old, new))
    with pytest.raises(MoodtideError, match=message):
        Analyzer(folder)

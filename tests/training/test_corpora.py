from random import Random

import pytest

from moodtide.training import metrics
from moodtide.training.augment import Augmenter
from moodtide.training.corpora import read_all, without_leaks
from moodtide.training.corpora.example import Corpus, Example
from moodtide.training.corpora.natural import detokenise, unescape


@pytest.fixture(scope="module")
def corpora(corpora_folder):
    return read_all(corpora_folder)


@pytest.mark.parametrize(
    ("name", "ending", "term"),
    [
        ("twitter2015", "food #Paris!", "Paris"),
        ("restaurant14", "food isn't service.", "service"),
        ("chinese_reviews", "的电池屏幕好", "屏幕"),
    ],
)
def test_aspect_corpora_come_as_natural_text(corpora, name, ending, term):
    example = corpora[name].test[0]
    assert example.text.endswith(ending)
    assert [example.text[span.start : span.end] for span in example.spans] == [term]


def test_labels_share_one_order(corpora):
    assert [row.post_sentiment for row in corpora["mvsa"].test[:3]] == [2, 1, 0]
    assert [row.sentiment for row in corpora["ewect"].test[:4]] == [0, 1, 2, 0]
    assert [row.sarcastic for row in corpora["ciron"].test[:5]] == [False] * 3 + [True] * 2


def test_corpus_formats_are_undone():
    assert unescape('"It\\u2019s ""ok""\\u002c yes" ') == 'It’s "ok", yes'
    assert (
        detokenise(Example("RT @ a : it ' s $ 3 . 50 ( so - so ) !")).text
        == "RT @a: it's $3.50 (so-so)!"
    )


def test_a_held_out_text_is_dropped_from_every_corpus_however_spelt():
    leak, other = Example("RT @ann: Don’t go, it's BAD https://t.co/a 😡"), Example("Do go")
    corpora = {
        "a": Corpus(train=[leak, other]),
        "b": Corpus(dev=[Example("@user don't go , it's bad")]),
    }
    assert without_leaks(corpora)["a"].train == [other]


@pytest.mark.parametrize(("name", "term"), [("chinese_reviews", "屏幕"), ("mams", "service")])
def test_augmenting_keeps_spans_on_their_terms(corpora, name, term):
    augment = Augmenter(corpora, Random(0))
    varied = [augment(name, row) for row in corpora[name].train * 10]
    assert len({row.text for row in varied}) > len(corpora[name].train)
    terms = {
        row.text[span.start : span.end]
        for row in varied
        for span in row.spans
        if span.kind == "attribute"
    }
    assert terms == {term}


def test_metrics_count_a_missing_answer_as_wrong():
    truth, guesses = [0, 0, 1, 2], [0, -1, 1, 1]
    assert metrics.macro_recall(truth, guesses) == pytest.approx(50)
    assert metrics.macro_f1(truth, guesses) == pytest.approx(400 / 9)
    assert metrics.micro_f1([{1, 2}, {3}], [{1}, set()]) == pytest.approx(50)

from collections import Counter
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logit

from moodtide.inference.tokens import MAX_SPAN
from moodtide.schemas.labels import EXTRACTED_KINDS
from moodtide.training.batches import encode
from moodtide.training.corpora.example import NEGATIVE, POSITIVE, Example, Span
from moodtide.training.finetune import draw, interleave
from moodtide.training.model_labels import Subjects, model_labelled
from moodtide.training.priors import prior
from moodtide.training.stretches import pack, unpack

EVEN = prior([0, 0, 0], 0, [0, 0, 0])


@pytest.fixture
def taught(analyzer):
    """A post as labelled by a teacher with no opinion, but for which single tokens are entities."""

    def label(row, subjects, entities=0.01, shares=EVEN):
        item = encode("", row, analyzer.bundle.tokenizer, ())
        spans = np.full((len(item.window.ids), MAX_SPAN, len(EXTRACTED_KINDS)), 0.01)
        spans[:, 0, EXTRACTED_KINDS.index("entity")] = entities
        logits = {"sentiment": np.zeros(3), "sarcastic": np.zeros(1), "spans": logit(spans)}
        logits["polarity"] = np.zeros((len(spans), 3))
        return model_labelled(item, logits, subjects, shares)

    return label


def test_a_teacher_adds_whole_words_and_heeds_a_persons_polarity(taught):
    row = Example("Paris beat London", sentiment=NEGATIVE, spans=(Span(0, 5, "target", POSITIVE),))
    chances = [0.9, 0.8, 0.01, 0.5, 0.9]  # the ends are the special tokens
    target, paris, london = taught(row, Subjects([], ["entity"]), chances).spans
    assert target.shares == pytest.approx([0.22, 0.22, 0.57], abs=0.01)
    assert (paris.start, paris.end, paris.shares) == (0, 5, None)
    assert (london.start, london.end, london.chance) == (11, 17, 0.5)
    assert london.shares == pytest.approx([0.5, 0.25, 0.25], abs=0.01)


def test_a_teacher_adds_no_aspect_where_people_marked_them_all(taught):
    row = Example("Paris beat London", spans=(Span(0, 5, "entity", POSITIVE),), exhaustive="entity")
    assert taught(row, Subjects([], ["entity"]), 0.9) == row


def test_a_teacher_softens_a_label_and_fills_in_only_the_tasks_it_knows(taught):
    subjects, no_neutral_posts = Subjects(["sentiment", "sarcastic"], []), prior([0, -20, 0], 0, [])
    row = taught(Example("Nice", sentiment=POSITIVE), subjects, shares=no_neutral_posts)
    assert row.chances("sentiment") == pytest.approx([0.325, 0, 0.675], abs=0.001)
    assert row.chances("sarcastic") == (0.5,)
    assert row.chances("emotions") is None


@given(st.text(), st.booleans())
def test_a_post_waits_as_one_line_and_comes_back_whole(text, sarcastic):
    spans = (Span(0, 1, "entity", None, 0.5, (0.2, 0.3, 0.5)),)
    row = Example(text, sentiment=0, sarcastic=sarcastic, spans=spans, taught={"emoji": (0.1,)})
    line = pack("ciron", row)
    assert line.index(b"\n") == len(line) - 1
    assert unpack(line) == ("ciron", row)


@given(st.lists(st.integers(0, 20), max_size=4))
def test_mixed_corpora_each_keep_all_their_posts_in_order(sizes):
    parts = [[(at, post) for post in range(size)] for at, size in enumerate(sizes)]
    mixed = interleave(parts, Random(0))
    assert [[post for post in mixed if post[0] == at] for at in range(len(parts))] == parts


@given(st.integers(0, 30), st.floats(0, 4))
def test_posts_are_read_evenly(size, times):
    readings = Counter(draw(list(range(size)), times, Random(0)))
    assert readings.total() == round(size * times)
    assert all(abs(readings[post] - times) < 1 for post in range(size))

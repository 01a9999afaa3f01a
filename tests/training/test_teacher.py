from collections import Counter
from random import Random

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from moodtide.inference.tokens import MAX_SPAN
from moodtide.training.batches import encode
from moodtide.training.corpora.example import NEGATIVE, POSITIVE, Example, Span
from moodtide.training.finetune import draw
from moodtide.training.priors import prior
from moodtide.training.teacher import with_entities, with_taught

EVEN = prior([0, 0, 0], 0, [0, 0, 0])


def test_a_teacher_adds_whole_words_and_heeds_a_persons_polarity(analyzer):
    row = Example("Paris beat London", sentiment=NEGATIVE, spans=(Span(0, 5, "target", POSITIVE),))
    item = encode("", row, analyzer.bundle.tokenizer, ())
    chances = torch.zeros(len(item.window.ids), MAX_SPAN)
    chances[:, 0] = torch.tensor([0.9, 0.8, 0.01, 0.5, 0.9])  # the ends are the special tokens
    target, paris, london = with_entities(item, chances.logit(), torch.zeros(len(chances), 3), EVEN)
    assert target.shares == pytest.approx([0.22, 0.22, 0.57], abs=0.01)
    assert (paris.start, paris.end, paris.shares) == (0, 5, None)
    assert (london.start, london.end, london.chance) == (11, 17, 0.5)
    assert london.shares == pytest.approx([0.5, 0.25, 0.25], abs=0.01)


def test_a_teacher_softens_a_label_and_fills_in_only_the_tasks_it_knows():
    logits = {"sentiment": torch.zeros(3), "sarcastic": torch.zeros(1)}
    no_neutral_posts = prior([0, -20, 0], 0, [0, 0, 0])
    row = with_taught(Example("Nice", sentiment=POSITIVE), logits, no_neutral_posts)
    assert row.chances("sentiment") == pytest.approx([0.325, 0, 0.675], abs=0.001)
    assert row.chances("sarcastic") == (0.5,)
    assert row.chances("emotions") is None


@given(st.integers(0, 30), st.floats(0, 4))
def test_posts_are_read_evenly(size, times):
    readings = Counter(draw(list(range(size)), times, Random(0)))
    assert readings.total() == round(size * times)
    assert all(abs(readings[post] - times) < 1 for post in range(size))

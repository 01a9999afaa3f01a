import pytest
import torch

from moodtide.inference.tokens import MAX_SPAN
from moodtide.training.batches import encode
from moodtide.training.corpora.example import NEGATIVE, POSITIVE, Example, Span
from moodtide.training.teacher import _entities


def test_a_teacher_adds_whole_words_and_leaves_a_persons_polarity(analyzer):
    known = Span(0, 5, "target", POSITIVE)
    row = Example("Paris beat London", sentiment=NEGATIVE, spans=(known,))
    window = encode("", row, analyzer.bundle.tokenizer, ()).window
    chances = torch.zeros(len(window.ids), MAX_SPAN)
    chances[:, 0] = torch.tensor([0.9, 0.8, 0.01, 0.5, 0.9])  # the ends are the special tokens
    paris, london = _entities(window, row, chances, torch.zeros(len(window.ids), 3))
    assert (paris.start, paris.end, paris.shares) == (0, 5, None)
    assert (london.start, london.end, london.chance) == (11, 17, 0.5)
    assert london.shares == pytest.approx([0.5, 0.25, 0.25], abs=0.01)

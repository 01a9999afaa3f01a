from hypothesis import given
from hypothesis import strategies as st

from moodtide.schemas.position import Position, supersedes

small = st.integers(0, 3)
positions = st.builds(Position, st.sampled_from(["a", "b.c"]), small, small, small)


@given(positions, positions)
def test_two_versions_never_outrank_each_other(one, other):
    assert not (supersedes(one, other) and supersedes(other, one))
    assert Position.parse(str(one)) == one


def test_a_topic_made_anew_outranks_its_old_offsets():
    assert supersedes(Position("a", 0, 9, 100), Position("a", 0, 1, 100))
    assert not supersedes(Position("a", 0, 9, 100), Position("a", 0, 1, 200))

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moodtide.schemas.errors import QueryError
from moodtide.text.folding import fold, folded
from moodtide.text.query import holds, parse
from moodtide.text.terms import Haystack, group_name
from moodtide.text.topics import Topic, Topics

ACME = '(acme OR "acme air" OR 艾可米) NOT hiring'


@pytest.mark.parametrize(
    ("query", "found", "missed"),
    [
        (
            ACME,
            ["ACME's fault", "坐艾可米航空", "#AcmeAir", "ＡＣＭＥ真差"],
            ["Acme is #Hiring", "acmeist"],
        ),
        ('"lost bag"', ["LOST\n bag!"], ["bag lost", "lost bags"]),
        ("a1 b2 OR c3", ["b2 a1", "c3"], ["a1", "b2"]),
        ("a1 and (b2 or c3) AND (NOT d4) -e5", ["c3, a1"], ["a1", "a1 b2 d4", "a1 b2 e5"]),
        ("#acme", ["so #ACME."], ["acme", "#acmeair", "#AcmeAir", "#acme2"]),
        ("@acme", ["@Acme 你好", "@acme真差"], ["@acme_help", "bob@acme.example", "#acme"]),
        ("#延误", ["#延误#了"], ["延误", "#延误险#"]),
        ("（电池 OR “屏幕”）", ["這個電池很差", "屏幕亮"], ["电视水池"]),
        ('c++ OR at&t OR 🙄 OR "not"', ["C++!", "AT&amp;T", "so🙄", "not so"], ["c", "note"]),
    ],
)
def test_a_query_finds_what_it_says(query, found, missed):
    topics = Topics([Topic(1, query)])
    assert [text for text in found + missed if topics.of(Haystack(text))] == found


@pytest.mark.parametrize(
    ("query", "at", "why"),
    [
        ("", 0, "missing"),
        ("acme OR", 7, "missing"),
        ("acme OR AND air", 8, "missing"),
        ("a (b OR c", 2, "never closed"),
        ('a "b c', 2, "never closed"),
        ("a) b", 1, "closes nothing"),
        ("NOT hiring", 0, "NOT needs"),
        ("a OR NOT b", 5, "NOT needs"),
        ("battery not charging", 8, "write NOT"),
        ("acme, zentrio", 4, "write OR"),
        ("delay*", 5, "wildcards"),
        ("'acme air'", 0, "double quotes"),
        ("acme lang:en", 5, "no fields"),
        ('a " "', 2, "nothing to look for"),
        ("(" * 500, 10, "deep"),
    ],
)
def test_a_mistake_is_pointed_at(query, at, why):
    with pytest.raises(QueryError, match=why) as failure:
        parse(query)
    assert failure.value.at == at


def test_the_pointer_allows_for_wide_characters():
    with pytest.raises(QueryError) as failure:
        parse("艾可米 )")
    assert str(failure.value).endswith("\n  艾可米 )\n         ^")


PIECES = ["a", "B", "米", "#a", '"a b"', "OR", "AND", "NOT", "(", ")", '"', "-", "\0", "\u200b"]
phrases = st.lists(st.sampled_from(PIECES), max_size=8).map(" ".join)


@given(phrases, phrases)
def test_a_query_is_refused_or_the_shortcut_agrees_with_it(query, text):
    try:
        topic = Topic(1, query)
    except QueryError:
        return
    assert bool(Topics([topic]).of(Haystack(text))) == holds(topic.query, Haystack(text))


def test_only_the_longest_terms_become_targets():
    topics = Topics([Topic(1, ACME)])
    assert topics.targets("Acme Air, 艾可米") == ["acme air", "艾可米"]
    assert topics.targets("Acme is hiring") == []


def test_aspects_group_across_case_marks_and_script():
    assert set(map(group_name, ["Battery", "#battery", "@BATTERY", "ｂａｔｔｅｒｙ"])) == {
        "battery"
    }
    assert group_name("#電池#") == "电池"


@given(
    st.text(
        st.characters() | st.characters(min_codepoint=0x1F000, max_codepoint=0x1FAFF), max_size=3
    )
)
def test_the_quick_fold_agrees_with_the_aligned_one(text):
    assert folded(text) == fold(text).text

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moodtide.inference.normaliser import normalise


def read(text):
    return normalise(text, {"[哈哈]", "[泪]"})


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("see https://example.org/a?b=1&c=2.", "see http ."),
        ("看http://example.org/x很好", "看 http 很好"),
        ("www.example.org and example.org/x", "http and http"),
        ("write to a.b+c@example.org now", "write to email now"),
        ("@a17 @a.example.org @a@example.org hi", "@user @user @user hi"),
        ("回复@小明同学:好", "回复 @user :好"),
        ("@acme太差了", "@user 太差了"),
        ("fish &amp; chips &lt;b&gt; &amp;amp; &#39;", "fish & chips <b> & '"),
        ("#TwoWords #NBAFinals2027", "# Two Words # NBA Finals 2027"),
        ("#worstserviceever", "# worst service ever"),
        ("#今天天气#真好", "# 今天天气 # 真好"),
        ("I loooove it, sooooo goooood", "I love~ it, so~ good~"),
        ("AAA batteries cost 1000000", "AAA batteries cost 1000000"),
        ("what!!!!!! really?!?!?! well........", "what!! really?! well..."),
        ("ok :) no :-( <3", "ok happy no sad love"),
        ("at 10:30 (see: page 8)", "at 10:30 (see: page 8)"),
        ("ＧＲＥＡＴ　１２３！", "GREAT 123!"),
        ("這個手機的電池很棒", "这个手机的电池很棒"),
        ("好[哈哈]坏[淚][图片]", "好 坏 [图片]"),
        ("太差了//@小明:很好//@a:不错", "太差了"),
        ("转发微博//@小明://@a:不错//@b:不好", "不错"),
        ("not\u200b good\0\n\nat all", "not good at all"),
    ],
)
def test_text(text, expected):
    assert read(text).aligned.text.strip() == expected


@pytest.mark.parametrize(
    ("text", "emoji"),
    [
        ("❤\ufe0f", ["❤"]),
        ("❤", ["❤"]),
        ("👍🏿", ["👍"]),
        ("👨‍👩‍👧‍👦", ["👨‍👩‍👧‍👦"]),
        ("👩🏽‍⚕️", ["👩‍⚕"]),
        ("🇨🇳🇺🇸", ["🇨🇳", "🇺🇸"]),
        ("1️⃣", ["1\u20e3"]),
        ("😂😭🔥", ["😂", "😭", "🔥"]),
        ("😂" * 50 + "😭", ["😂"] * 3 + ["😭"]),
        ("&#128545;", ["😡"]),
        ("[哈哈][淚]", ["[哈哈]", "[泪]"]),
    ],
)
def test_a_sequence_is_one_emoji_and_leaves_no_words(text, emoji):
    result = read(text)
    assert result.emoji == emoji
    assert result.aligned.text.strip() == ""


@pytest.mark.parametrize(
    "unit",
    [
        "a",
        "ab",
        "aB",
        "a.",
        "@a",
        "#",
        "[",
        ":",
        "好",
        "😂\u200d",
        "e\u0301",
        "^",
        "o_",
        "x.co",
        " ",
        "//@a:",
        "&",
    ],
)
def test_the_longest_text_of_one_pattern_stays_aligned(unit):
    """Any quadratic step would make this run for minutes."""
    text = "#" + unit * (100_000 // len(unit))
    aligned = read(text).aligned
    assert len(aligned.text) == len(aligned.starts) == len(aligned.ends)


PIECES = [
    "&amp;",
    "😂",
    "👍🏽",
    "ＡＢ",
    "ﬁ",
    "這",
    "#AbCd",
    "@ab ",
    "sooo",
    "!!!!",
    ":)",
    "[泪]",
    " ",
    "\n",
    "http://a.b/c ",
    "…",
]
noise = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=12).map("".join)


@given(noise)
def test_the_map_is_whole_and_in_order(text):
    aligned = read(text).aligned
    assert len(aligned.text) == len(aligned.starts) == len(aligned.ends)
    assert all(0 <= a < b <= len(text) for a, b in zip(aligned.starts, aligned.ends, strict=True))
    assert aligned.starts == sorted(aligned.starts)
    assert aligned.ends == sorted(aligned.ends)


@given(noise, noise)
def test_a_word_maps_back_to_itself(before, after):
    text = f"{before} battery {after}"
    aligned = read(text).aligned
    at = aligned.text.index("battery")
    assert text[aligned.starts[at] : aligned.ends[at + 6]] == "battery"

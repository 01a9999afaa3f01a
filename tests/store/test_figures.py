"""The figures equal a recount from the posts, whatever has happened to them."""

import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime

import pytest
import sqlalchemy as sa

from moodtide.schemas.corrections import AspectLabel, SarcasmLabel, SentimentLabel
from moodtide.schemas.errors import Refusal
from moodtide.schemas.events import AccountChange, Deletion
from moodtide.schemas.labels import POLARITIES
from moodtide.schemas.tables import DAY, GRAINS, HOUR, SPLIT, counts
from moodtide.store import Store, corrections, erasing, figures, topics, views
from moodtide.store.database import transaction
from moodtide.store.figures import Scope
from tests.store.made_up import START, made_up

WORDS = ["acme", "Acme", "zen", "Seat", "#seat", "food", "hiring", "the"]
RULES = {
    "acme NOT hiring": ("acme", lambda words: "acme" in words and "hiring" not in words),
    "zen AND (seat OR food)": ("zen", lambda words: "zen" in words and words & {"seat", "food"}),
}


def any_post(draw):
    words = draw.sample(WORDS[draw.randrange(2) :: 1], draw.randrange(1, 5))
    side = {word.lower().lstrip("#"): draw.choice(POLARITIES) for word in words}
    return made_up(
        draw.randrange(40),
        " ".join(words) if draw.random() < 0.5 else "acme zen Seat",
        draw.choice([*POLARITIES, None]),
        START + draw.choice([0, 59, 60, HOUR, DAY - 1, DAY, 3 * DAY + 61]),
        {word: side[word.lower().lstrip("#")] for word in words if word not in ("the", "hiring")},
        model=draw.choice("mn"),
        language=draw.choice(["en", "zh"]),
        sarcastic=draw.random() < 0.3,
        emoji=draw.choice("🙂😡"),
        repost=draw.random() < 0.3,
        platform=draw.choice(["x", "weibo"]),
        author=f"a{draw.randrange(25)}",
        edited_at=draw.choice([None, None, None, START + draw.randrange(9)]),
    )


def meddle(db, seed):
    draw, sent = random.Random(seed), []
    with Store(db) as store:
        for _ in range(45):
            step, platform = draw.random(), draw.choice(["x", "weibo"])
            if step < 0.45 or not sent:
                sent.append([any_post(draw) for _ in range(draw.randrange(1, 9))])
                store.write(sent[-1])
            elif step < 0.55:
                store.write(draw.choice(sent))
            elif step < 0.63:
                store.write([], changes=[Deletion(platform=platform, id=draw.randrange(40))])
            elif step < 0.66:
                author = f"a{draw.randrange(25)}"
                store.write(
                    [], changes=[AccountChange(platform=platform, author=author, deleted=True)]
                )
            with suppress(Refusal):
                query = draw.choice(list(RULES))
                if step > 0.97:
                    topics.remove(store.engine, query)
                elif step > 0.87:
                    topics.add(store.engine, query, query)
                elif step > 0.66:
                    label = draw.choice(POLARITIES)
                    aspect = AspectLabel(start=0, end=4, label=draw.choice([label, "none"]))
                    change = [SentimentLabel(label=label), SarcasmLabel(label=True), aspect]
                    chosen = draw.choice([None, change, change[:1], change[2:]])
                    corrections.correct(store.engine, draw.randrange(1, 50), chosen)


def recount(store, saved):
    """Plainly, and with none of the store's counting."""
    cells = Counter()
    for post, result in store.results():
        words = set(post.text.lower().replace("#", "").split())
        mood = result.sentiment and result.sentiment.label
        ranked = sorted(result.aspects, key=lambda each: (-each.corrected, -each.score))
        sides = {each.term.lower().strip("# "): each.label for each in reversed(ranked)}
        views_of_it = [(0, mood, set())]
        for topic in saved:
            if RULES[topic.query][1](words):
                own = {"acme"} if RULES[topic.query][0] == "acme" else {"zen", "seat", "food"}
                marked = post.text.lower()
                for word in own:
                    marked = marked.replace(word, "_" * len(word))
                toward = [each.label for each in ranked if "_" in marked[each.start : each.end]]
                views_of_it.append((topic.key, [*toward, mood][0], own))
        for topic, label, own in views_of_it:
            feelings = [f"mood_{mood}"] if mood else []
            feelings += ["sarcastic"] * bool(result.sarcasm and result.sarcasm.label)
            feelings += [name for name, score in result.emotions.items() if score >= 0.5]
            subjects = [("post", "", [label, *feelings])]
            subjects += [
                ("aspect", name, [side]) for name, side in sides.items() if name not in own
            ]
            subjects += [("emoji", each.emoji, [label]) for each in result.emoji]
            lang = result.lang if mood else "other"
            for kind, name, measures in subjects:
                for grain in GRAINS:
                    time = int(post.created_at.timestamp()) // grain * grain
                    cell = topic, kind, name, grain, time, lang, post.platform, post.repost
                    cells.update((*cell, measure) for measure in ["posts", *measures] if measure)
    return cells


def stored_counts(connection):
    names = "topic", "kind", "name", "grain", "time", "lang", "platform", "repost"
    rows = connection.execute(counts.select()).mappings().all()
    assert all(row["posts"] > 0 for row in rows)
    return {
        (*(row[name] for name in names), measure): count
        for row in rows
        for measure, count in row.items()
        if count and measure not in (*names, "size")
    }


@pytest.mark.parametrize("seed", range(4))
def test_two_writers_leave_figures_that_equal_a_recount(db, seed):
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(meddle, [db, db], [seed, seed + 100]))
    with Store(db) as store:
        list(topics.catch_up(store.engine))
        with transaction(store.engine) as connection:
            expected = recount(store, topics.listing(connection))
            assert len(expected) > 500
            assert stored_counts(connection) == expected


@pytest.fixture
def spread(db):
    """Posts over four days, on the edges of minutes, hours and days."""
    draw = random.Random(0)
    pairs = [
        made_up(n, f"w{word} x", label, START + at, {f"w{word}": label}, repost=n % 3 == 0)
        for n in range(400)
        for word, label in [(int(draw.paretovariate(0.7)), draw.choice(POLARITIES))]
        for at in [draw.randrange(4) * DAY + draw.randrange(3) * HOUR + draw.randrange(-2, 3) * 59]
    ]
    with Store(db) as store:
        store.write(pairs)
        yield store, pairs


def test_any_range_sums_the_posts_inside_it(spread):
    (store, pairs), draw = spread, random.Random(1)
    for _ in range(25):
        since, until = sorted(
            START + draw.randrange(4) * DAY + draw.randrange(3) * HOUR + draw.randrange(-2, 3) * 60
            for _ in range(2)
        )
        scope = Scope(since, until, reposts=draw.random() < 0.5)
        inside = [
            result
            for post, result in pairs
            if since <= post.created_at.timestamp() < until and post.repost <= scope.reposts
        ]
        terms = Counter(each.aspects[0].term for each in inside)
        with transaction(store.engine) as connection:
            for each in scope, views.with_text(connection, scope, "x"):
                split = Counter(result.sentiment.label for result in inside)
                totals = connection.execute(figures.totals(each, SPLIT)).one()
                assert totals == (len(inside), *(split[name] for name in POLARITIES))
                top = connection.execute(figures.top(each, "aspect", 5)).all()
                best = sorted(terms.items(), key=lambda term: (-term[1], term[0]))[:5]
                assert [(row.name, row.posts) for row in top] == best


def test_counts_stay_exact_when_only_the_largest_choose_the_names(spread, monkeypatch):
    store, pairs = spread
    monkeypatch.setattr(figures, "SMALL_COUNTS", 30)
    with transaction(store.engine) as connection:
        top = connection.execute(figures.top(Scope(*views.ALWAYS), "aspect", 2)).all()
    terms = Counter(result.aspects[0].term for _, result in pairs)
    assert [(row.name, row.posts) for row in top] == terms.most_common(2)


def test_pruning_keeps_the_history_and_a_replay_does_not_double_it(spread):
    store, pairs = spread
    with transaction(store.engine) as connection:
        before = stored_counts(connection)
    cut = datetime.fromtimestamp(START + 2 * DAY, UTC)
    kept = [pair for pair in pairs if pair[0].created_at >= cut]
    assert sum(erasing.prune(store.engine, cut)) == len(pairs) - len(kept) > 0
    store.write(pairs)
    assert list(store.results()) == kept
    with transaction(store.engine) as connection:
        assert stored_counts(connection) == before
        assert connection.scalar(sa.text("SELECT count(*) FROM words")) == len(kept)


def test_a_new_topic_covers_stored_posts_in_steps_that_can_be_resumed(spread, monkeypatch):
    store, pairs = spread
    monkeypatch.setattr(topics, "_SCANNED", 150)
    topic = topics.add(store.engine, "One", "w1")
    assert next(topics.catch_up(store.engine)) == 250
    assert list(topics.catch_up(store.engine)) == [100, 0]
    with transaction(store.engine) as connection:
        scope = replace(Scope(*views.ALWAYS), topic=topic.key)
        count = connection.scalar(figures.totals(scope, ["posts"]))
    assert count == sum(post.text == "w1 x" for post, _ in pairs)


def test_a_correction_outlives_rescoring_but_not_other_words(db):
    with Store(db) as store:
        store.write([made_up(1, "nice seat", "negative", aspects={"seat": "negative"})])
        fixes = [SentimentLabel(label="positive"), AspectLabel(start=5, end=9, label="positive")]
        corrections.correct(store.engine, 1, fixes)
        store.write([made_up(1, "nice seat", "neutral", model="next")])
        ((_, result),) = store.results()
        assert (result.model_version, result.sentiment.label) == ("next", "positive")
        assert [(a.term, a.label, a.corrected) for a in result.aspects] == [
            ("seat", "positive", True)
        ]
        edited = made_up(1, "awful seat", "negative")
        store.write([edited])
        assert list(store.results()) == [edited]
        assert list(corrections.labels(store.engine)) == []


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("LOST", "01"),
        ('"lost bag"', "0"),
        ("lost NOT (acme OR zen)", "1"),
        ("电池 OR 🙄", "12"),
        ("#acmeair", "0"),
        ('"acme air"', "0"),
        ("@acme", "3"),
        ('"\'); drop -- %s :x"', "3"),
        ("los", ""),
    ],
)
def test_the_text_filter(db, text, found):
    texts = "Lost bag #AcmeAir", "bag, lost🙄", "這個電池", "电视 水池 @Acme '); DROP -- %s :x"
    with Store(db) as store:
        store.write([made_up(*pair) for pair in enumerate(texts)])
        assert "".join(post.id for post, _ in store.results(views.Selection(text=text))) == found

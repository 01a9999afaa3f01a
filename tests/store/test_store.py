"""Every test here runs on SQLite and on Postgres."""

import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from moodtide import Post
from moodtide.schemas import limits
from moodtide.schemas.errors import StoreError
from moodtide.schemas.events import Deletion
from moodtide.schemas.post import BadRecord
from moodtide.schemas.tables import metadata
from moodtide.store import Store
from moodtide.store.database import transaction
from moodtide.store.views import Selection
from tests.store.made_up import made_up


@pytest.fixture
def store(db):
    with Store(db) as store:
        yield store


def sql(store, statement):
    with transaction(store.engine, writes=True) as connection:
        result = connection.execute(sa.text(statement))
        return result.all() if result.returns_rows else None


def test_migrations_build_the_declared_tables(store):
    with store.engine.connect() as connection:
        options = {
            "version_table": "moodtide_version",
            "include_name": lambda name, *_: not str(name).startswith(("words", "counts_by")),
        }
        context = MigrationContext.configure(connection, opts=options)
        assert compare_metadata(context, metadata) == []


def test_what_is_written_twice_is_read_back_once_and_whole(store, analysed):
    store.write(analysed)
    store.write(analysed[::-1] + analysed[:5])
    assert list(store.results()) == analysed


def test_a_new_version_replaces_aspects_and_emoji(store, analyzer):
    posts = [Post(id="1", text="The food was great", targets=["food"]), Post(id="1", text="")]
    for post in posts:
        store.write([(post, analyzer.analyze(post))])
    assert sql(store, "SELECT status FROM posts") == [("empty",)]
    assert sql(store, "SELECT term FROM aspects UNION SELECT emoji FROM predicted_emoji") == []


def test_an_id_is_unique_only_within_its_platform(store, analyzer):
    posts = [Post(id="1", platform=platform, text="hi") for platform in ("x", "weibo", "")]
    store.write([(post, analyzer.analyze(post)) for post in posts])
    assert [post for post, _ in store.results()] == posts


def test_a_person_can_query_it_and_delete_from_it(store, analyzer):
    post = Post(id="1234567890123456789", text="The service was awful", targets=["service"])
    result = analyzer.analyze(post)
    store.write([(post, result)])
    query = """
        SELECT id, sentiment, sarcasm_score, anger, model_version, term, label, emoji,
               substr(text, start_offset + 1, end_offset - start_offset)
        FROM posts JOIN aspects a ON a.post_key = key JOIN predicted_emoji e ON e.post_key = key
        WHERE rank = 1"""
    scores = result.sarcasm.score, result.emotions["anger"], analyzer.model_version
    assert sql(store, query) == [
        (post.id, "negative", *scores, "service", "negative", result.emoji[0].emoji, "service")
    ]
    sql(store, "DELETE FROM posts")
    assert sql(store, "SELECT count(*) FROM aspects") == [(0,)]


def test_hostile_strings_and_far_dates_are_stored(store, analyzer):
    odd = "a\0\ud800'); DROP TABLE posts; -- %s :x"
    posts = [
        Post(id=odd, platform=odd, author=odd, lang=odd, text=odd, images=[odd], targets=[odd]),
        Post(id="😀" * 512, text="hi", created_at="0001-01-01T00:00Z"),
        Post(id="3", text="hi", created_at="9999-12-31T23:59Z"),
    ]
    pairs = [(post, analyzer.analyze(post)) for post in posts]
    bad = BadRecord("why", b"\0\xff", 3, source=odd)
    store.write(pairs, [bad])
    store.write([], [bad])
    assert list(store.results()) == pairs
    assert list(store.rejections()) == [replace(bad, source=posts[0].text)]


def test_the_most_words_and_deletions_that_the_limits_allow(store):
    letters = map(chr, [*range(0x4E00, 0x9FFF), *range(0x20000, 0x2A6DF), *range(0x2A700, 0x323AF)])
    store.write([made_up(1, "".join(letters)), made_up(2, "hi")])
    either = " OR ".join(f"w{n}" for n in range(1100))
    assert len(list(store.results(Selection(text=f"{either} OR 丁")))) == 1
    store.write([], changes=[Deletion(id=n) for n in range(2, limits.REQUEST_POSTS)])
    assert [post.id for post, _ in store.results()] == ["1"]


def test_a_batch_lands_whole_or_not_at_all(store, analysed):
    sql(store, "DROP TABLE predicted_emoji")
    with pytest.raises(StoreError, match="predicted_emoji"):
        store.write(analysed[:5])
    assert sql(store, "SELECT count(*) FROM posts") == [(0,)]


def test_writers_that_start_together_and_overlap(db, analysed):
    def write(seed):
        shuffler = random.Random(seed)
        with Store(db) as store:
            for _ in range(5):
                store.write(shuffler.sample(analysed[:60], 60))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(4)))
    with Store(db) as store:
        assert sorted(store.results(), key=lambda pair: pair[0].id) == analysed[:60]


def test_a_reader_does_not_hold_up_a_writer(store, analysed):
    store.write(analysed[:150])
    reading = store.results()
    next(reading)
    store.write(analysed[150:])
    assert len(list(reading)) == 149


def test_a_newer_database_is_left_alone(db, store):
    sql(store, "UPDATE moodtide_version SET version_num = '9999'")
    with pytest.raises(StoreError, match="newer Moodtide"):
        Store(db)


def test_a_failed_login_shows_no_password(postgres):
    with pytest.raises(StoreError, match="does not exist") as failure:
        Store(postgres.address.replace("moodtide@", "nobody:s3cret@") + "/postgres?password=s3cret")
    assert "s3cret" not in str(failure.value)

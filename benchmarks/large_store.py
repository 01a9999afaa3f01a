"""Fills a store with 30 days of posts: real texts with made-up results, then copies of them."""

import random
import re
import time
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

import sqlalchemy as sa
from tqdm import tqdm

from benchmarks.common import tweets
from moodtide import Analyzer, Post
from moodtide.schemas import tables
from moodtide.schemas.analysis import Aspect
from moodtide.schemas.tables import DAY, HOUR
from moodtide.store import Store, counting, topics
from moodtide.store.database import transaction
from moodtide.training.corpora.sentiment import ewect

SEED_POSTS, DAYS, TOPICS = 50_000, 30, 200
_WORD = re.compile(r"[A-Za-z]{5,}|[\u4e00-\u9fff]{2}")


def real_texts(corpora: Path) -> list[str]:
    texts = tweets(corpora, "emoji", 32_000) + tweets(corpora, "sentiment", 10_000)
    texts += [row.text for row in ewect(corpora, "usual").train[: SEED_POSTS - len(texts)]]
    random.Random(0).shuffle(texts)
    return texts


def topic_queries(texts: list[str]) -> dict[str, str]:
    """Of common words, so that many posts are in one: `t0` is the largest, `t199` the smallest."""
    common = Counter(word.lower() for text in texts for word in _WORD.findall(text))
    words = [word for word, _ in common.most_common(4000)]
    return {
        f"t{n}": f'({words[5 * n]} OR "{words[n + 2000]} {words[n]}" OR #{words[-n]}) NOT hiring'
        for n in range(TOPICS)
    }


def fill(db: str, texts: list[str], count: int) -> None:
    """It ends two hours from now, so that the last hour is full while it is measured."""
    copies = count // SEED_POSTS
    start, span = int(time.time()) + 2 * HOUR - DAYS * DAY, DAYS * DAY // copies
    with Store(db) as store:
        for name, query in topic_queries(texts).items():
            topics.add(store.engine, name, query)
        _seed(store, texts, start, span)
        with transaction(store.engine, writes=True) as connection:
            rebuilds = _without_indexes(connection)
            for copy in tqdm(range(1, copies), "Copying"):
                _copy(connection, copy, copy * span)
            connection.execute(tables.counts.delete())
            for day in tqdm(range(start // DAY * DAY, start + DAYS * DAY, DAY), "Counting"):
                first, last = ((at - start) // span * SEED_POSTS for at in (day, day + DAY + span))
                facts = tables.facts.c
                inside = facts.post_key.between(first, last) & facts.time.between(
                    day, day + DAY - 1
                )
                sums = counting.sums(inside)
                names = [name.replace("start", "time") for name in sums.selected_columns.keys()]  # noqa: SIM118
                connection.execute(tables.counts.insert().from_select(names, sums))
            for statement in tqdm(rebuilds, "Indexing"):
                connection.exec_driver_sql(statement)
        if store.engine.name == "postgresql":  # as autovacuum would have, over the 30 days
            with store.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as idle:
                idle.exec_driver_sql("VACUUM ANALYZE")


def _seed(store: Store, texts: list[str], start: int, span: int) -> None:
    draw, pairs = random.Random(0), []
    results = [each for each in Analyzer().analyze(texts[:500]) if each.status == "ok"]
    for number, text in enumerate(texts):
        chinese = len(text.encode()) > 2 * len(text)
        post = Post(
            id=str(number),
            text=text,
            platform="weibo"
            if chinese
            else draw.choice(["x"] * 6 + ["bluesky"] * 3 + ["mastodon"]),
            author=f"a{draw.randrange(10**6)}",
            repost=draw.random() < 0.2,
            created_at=datetime.fromtimestamp(start + number * span // len(texts), UTC),
        )
        words = list(_WORD.finditer(text))
        aspects = [
            Aspect(term=word[0], start=word.start(), end=word.end(), kind="entity", score=0.8,
                   label=draw.choice(results).sentiment.label)
            for word in draw.sample(words, min(draw.randrange(4), len(words)))
        ]  # fmt: skip
        own = {"aspects": aspects, "lang": "zh" if chinese else draw.choice(["en"] * 19 + ["es"])}
        pairs.append((post, draw.choice(results).model_copy(update=own)))
    for at in tqdm(range(0, len(pairs), 1000), "Writing"):
        store.write(pairs[at : at + 1000])


def _without_indexes(connection: sa.Connection) -> list[str]:
    """Gives what builds them again, which is far quicker than keeping them up."""
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("PRAGMA cache_size = -1000000")
        return []
    for setting in "session_replication_role = replica", "work_mem = '1GB'":
        connection.exec_driver_sql(f"SET LOCAL {setting}")
    connection.exec_driver_sql("SET LOCAL maintenance_work_mem = '2GB'")
    names = "'facts_by_time', 'counts_by_size', 'words_found', 'counts_pkey'"
    query = f"SELECT indexdef FROM pg_indexes WHERE indexname IN ({names})"
    rebuilds = connection.exec_driver_sql(query).scalars().all()
    connection.exec_driver_sql("DROP INDEX facts_by_time, counts_by_size, words_found")
    connection.exec_driver_sql("ALTER TABLE counts DROP CONSTRAINT counts_pkey")
    return [
        *rebuilds,
        "ALTER TABLE counts ADD PRIMARY KEY USING INDEX counts_pkey",
        "SELECT setval('posts_key_seq', max(key)) FROM posts",
    ]


def _copy(connection: sa.Connection, copy: int, shift: int) -> None:
    """A third of the aspect names are new in each copy, so that their long tail grows."""
    posts, facts = tables.posts.c, tables.facts.c
    later = sa.func.datetime(posts.created_at, f"{shift} seconds")
    if connection.dialect.name == "postgresql":
        later = posts.created_at + sa.text(f"interval '{shift} seconds'")
    rare = (facts.kind == "aspect") & (facts.post_key % 3 == 0)
    renamed = sa.case((rare, facts.name + str(copy)), else_=facts.name)
    for table, key, changed in (
        (tables.posts, "key", {"id": posts.id + f"-{copy}", "created_at": later}),
        (tables.aspects, "post_key", {}),
        (tables.predicted_emoji, "post_key", {}),
        (tables.facts, "post_key", {"time": facts.time + shift, "name": renamed}),
    ):
        columns = {each.name: each for each in table.c} | changed
        columns[key] = table.c[key] + copy * SEED_POSTS
        seed = sa.select(*columns.values()).where(table.c[key] <= SEED_POSTS).order_by(table.c[key])
        connection.execute(table.insert().from_select(list(columns), seed))
    _copy_words(connection, copy, shift)


def _copy_words(connection: sa.Connection, copy: int, shift: int) -> None:
    """With each post's hour and day among them moved on."""
    (hour, day), (new_hour, new_day) = (
        (f"'h' || ({time} / {HOUR})", f"'d' || ({time} / {DAY})")
        for time in ("time", f"(time + {shift})")
    )
    new = f"{new_hour} || ' ' || {new_day}"
    terms = f"replace(terms, {hour} || ' ' || {day}, {new})"
    if connection.dialect.name == "postgresql":
        terms = f"ts_delete(terms, ARRAY[{hour}, {day}]) || ({new})::tsvector"
    connection.exec_driver_sql(
        f"""INSERT INTO words (rowid, terms) SELECT post_key + {copy * SEED_POSTS}, {terms}
        FROM facts CROSS JOIN words WHERE words.rowid = post_key AND post_key <= {SEED_POSTS}
        AND topic + 0 = 0 AND kind = 'post' ORDER BY post_key"""
    )

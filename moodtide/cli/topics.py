"""`moodtide topics`."""

import sys
from typing import Annotated

import typer
from tqdm import tqdm

from moodtide.cli import options

app = typer.Typer(no_args_is_help=True, help="Add, list and remove saved topics.")


@app.command()
def add(
    name: str,
    query: Annotated[str, typer.Argument(help="""Such as '(acme OR "acme air") NOT hiring'.""")],
    db: options.Db = options.DEFAULT_DB,
) -> None:
    """Save a topic, and bring the stored posts into it. Running workers pick it up."""
    from moodtide.store import Store, figures, topics, views
    from moodtide.store.database import transaction
    from moodtide.text.query import parse

    parse(query)  # before a database is made for it
    with Store(db) as store:
        topic = topics.add(store.engine, name, query)
        with tqdm(desc="Reading stored posts", total=topic.unread, delay=1, disable=None) as bar:
            for left in topics.catch_up(store.engine, topic.key):
                bar.update(topic.unread - left - bar.n)
        with transaction(store.engine) as connection:
            scope = figures.Scope(*views.ALWAYS, topic.key)
            count = connection.scalar(figures.totals(scope, ["posts"]))
    print(f"Saved {topic.name}. It has {count:,} posts so far.", file=sys.stderr)


@app.command("list")
def list_topics(db: options.Db = options.DEFAULT_DB) -> None:
    """Write each topic's name, count of posts and query, with tabs between."""
    from moodtide.store import Store, figures, topics, views
    from moodtide.store.database import transaction

    with Store(db, create=False) as store, transaction(store.engine) as connection:
        rows = connection.execute(figures.by_topic(figures.Scope(*views.ALWAYS)))
        counts = {row.key: row.posts for row in rows}
        for each in topics.listing(connection):
            print(each.name, counts.get(each.key, 0), " ".join(each.query.split()), sep="\t")


@app.command()
def remove(name: str, db: options.Db = options.DEFAULT_DB) -> None:
    """Remove a topic, with its figures and alerts. Its posts stay."""
    from moodtide.store import Store, topics

    with Store(db, create=False) as store:
        topics.remove(store.engine, name)
    print(f"Removed {name}.", file=sys.stderr)

"""The HTTP API."""

import json
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from itertools import islice
from typing import Annotated, Any, Literal

import sqlalchemy as sa
from fastapi import APIRouter, Body, Depends, HTTPException, Path, Query, Request
from fastapi.responses import StreamingResponse
from fastapi.security import HTTPBearer
from pydantic import BaseModel, Field

from moodtide.inference.analyzer import Analyzer
from moodtide.monitor import listing, reports
from moodtide.monitor.watch import Watch
from moodtide.schemas import limits, tables
from moodtide.schemas.analysis import Analysis
from moodtide.schemas.corrections import Correction
from moodtide.schemas.events import Event
from moodtide.schemas.labels import Polarity
from moodtide.schemas.post import BadRecord, Post
from moodtide.store import Store, alerts, corrections, figures, topics, views
from moodtide.store.database import transaction
from moodtide.store.figures import Scope
from moodtide.store.views import Filters, Selection
from moodtide.stream import output
from moodtide.stream.columns import Layout
from moodtide.stream.pipeline import Tally, process, with_topics
from moodtide.stream.platforms import events_of
from moodtide.stream.readers.lines import entries


class Backend:
    """What the routes share. The models load when they are first needed."""

    def __init__(self, store: Store, watch: Watch, load: Callable[[], Analyzer]) -> None:
        self.store, self.watch, self._load = store, watch, load
        self._analyzer: Analyzer | None = None
        self._loading = threading.Lock()

    @property
    def analyzer(self) -> Analyzer:
        with self._loading:
            self._analyzer = self._analyzer or self._load()
            return self._analyzer

    def reading(self) -> AbstractContextManager[sa.Connection]:
        return transaction(self.store.engine)


async def _backend(request: Request) -> Backend:
    backend: Backend = request.app.state.backend
    return backend


Use = Annotated[Backend, Depends(_backend)]
Key = Annotated[int, Path(ge=0, lt=2**63)]
Posts = Annotated[
    list[Any] | dict[str, Any],
    Body(
        description=f"A post or a platform's payload, or a list of up to {limits.REQUEST_POSTS:,}.",
        examples=[{"id": "17", "text": "Love the camera but the battery is a joke 🙄"}],
    ),
]
# The guard checks the token. This tells the docs about it.
router = APIRouter(prefix="/api", dependencies=[Depends(HTTPBearer(auto_error=False))])


class ChartFilters(Filters):
    offset: int = Field(0, ge=-86_400, le=86_400, description="Your clock's seconds ahead of UTC.")


class AspectFilters(Filters):
    by: Literal["posts"] | Polarity = Field("posts", description="What `top` is ranked by.")


class Paging(Selection):
    limit: int = Field(20, ge=1, le=500)
    after: str | None = Field(None, pattern="^[0-9]{1,18}-[0-9]{1,18}$")


class Download(Selection):
    format: output.Format = output.Format.JSONL


class NewTopic(BaseModel):
    name: str
    query: str = Field(examples=['(acme OR "acme air" OR 艾可米) NOT hiring'])


class Contents(BaseModel):
    posts: int
    since: int
    until: int
    platforms: list[str]


class Receipt(BaseModel):
    counts: dict[str, int] = Field(description="Every record, by what became of it.")
    ids: list[str] = Field(description="Of the posts, in order.")
    rejected: list[str] = Field(description="Why each bad record was set aside.")


@router.get("/revision", tags=["Figures"])
def revision(use: Use) -> int:
    """Changes whenever anything in the store does."""
    with use.reading() as connection:
        return int(connection.execute(tables.revision.select()).scalar_one())


@router.get("/contents", tags=["Figures"])
def contents(use: Use) -> Contents:
    """What there is to filter."""
    scope = Scope(*views.ALWAYS)
    with use.reading() as connection:
        rows = connection.execute(figures.totals(scope, ["posts"], ["platform"])).all()
        since, until = views.extent(connection, scope, outliers=True)
    largest = [row.platform for row in sorted(rows, key=lambda row: -row.posts)[:100]]
    return Contents(posts=sum(r.posts for r in rows), since=since, until=until, platforms=largest)


@router.get("/overview", tags=["Figures"])
def overview(use: Use, filters: Annotated[ChartFilters, Query()]) -> reports.Overview:
    """Totals, and sentiment over time. Without a range, it takes the one that has the posts."""
    with use.reading() as connection:
        return reports.overview(connection, filters, filters.offset)


@router.get("/aspects", tags=["Figures"])
def aspects(use: Use, filters: Annotated[AspectFilters, Query()]) -> reports.Aspects:
    """The top aspects, and the top predicted emoji."""
    with use.reading() as connection:
        return reports.aspects(connection, filters, filters.by)


@router.get("/rising", tags=["Figures"])
def rising(use: Use, filters: Annotated[Filters, Query()]) -> reports.Risers:
    """The aspects that grew most surely from the period before."""
    with use.reading() as connection:
        return reports.rising(connection, filters)


@router.get("/comparison", tags=["Figures"])
def comparison(use: Use, filters: Annotated[ChartFilters, Query()]) -> reports.Comparison:
    """Topics side by side."""
    with use.reading() as connection:
        return reports.comparison(connection, filters, filters.offset)


@router.get("/alerts", tags=["Figures"])
def list_alerts(use: Use, filters: Annotated[Filters, Query()]) -> list[alerts.Alert]:
    """The latest 100. Of the filters, the range and the topic apply."""
    columns = tables.alerts.c
    with use.reading() as connection:
        scope = views.scope_of(connection, filters)
        own = [columns.topic == scope.topic] if scope.topic else []
        inside = columns.time >= scope.since, columns.since < scope.until
        return alerts.listing(connection, *inside, *own)


@router.get("/posts", tags=["Posts"])
def list_posts(use: Use, chosen: Annotated[Paging, Query()]) -> listing.Page:
    """The posts behind any figure, newest first."""
    with use.reading() as connection:
        return listing.page(connection, chosen, chosen.limit, chosen.after)


@router.post("/posts", tags=["Posts"])
def ingest(use: Use, given: Posts) -> Receipt:
    """Analyses and stores. They are committed when it answers; with ids, a retry adds nothing."""
    events, tally = _events(given), Tally()
    for at, event in enumerate(events):
        if isinstance(event, Post) and not event.id:
            events[at] = event.model_copy(update={"id": f"h{uuid.uuid4().hex[:20]}"})
    process(events, use.analyzer, use.store, tally)
    return Receipt(
        counts=tally.statuses,
        ids=[each.id or "" for each in events if isinstance(each, Post)],
        rejected=[
            f"item {each.line}: {each.reason}" for each in events if isinstance(each, BadRecord)
        ],
    )


@router.post("/analyze", tags=["Posts"])
def analyze(use: Use, given: Posts) -> Analysis | list[Analysis]:
    """Stores nothing. One post gives one analysis, and a list gives a list."""
    with use.reading() as connection:
        saved = topics.current(connection)
    results = use.analyzer.analyze(
        with_topics(each, saved) if isinstance(each, Post) else each
        for each in _events(given)
        if isinstance(each, Post | BadRecord)
    )
    return results[0] if isinstance(given, dict) and len(results) == 1 else results


@router.get("/export", tags=["Posts"], response_class=StreamingResponse)
def export(use: Use, chosen: Annotated[Download, Query()]) -> StreamingResponse:
    """Every post of a view, as `moodtide export` writes them."""
    lines = output.posts(use.store.results(chosen), chosen.format)
    return _download(lines, f"moodtide-posts.{chosen.format}")


@router.patch("/posts/{key}/corrections", tags=["Corrections"], status_code=204)
def correct(
    use: Use, key: Key, changes: Annotated[list[Correction], Body(max_length=limits.TARGETS)]
) -> None:
    """The figures change at once."""
    corrections.correct(use.store.engine, key, changes)


@router.delete("/posts/{key}/corrections", tags=["Corrections"], status_code=204)
def undo_corrections(use: Use, key: Key) -> None:
    corrections.correct(use.store.engine, key, None)


@router.get("/corrections", tags=["Corrections"], response_class=StreamingResponse)
def export_corrections(use: Use) -> StreamingResponse:
    """The file that `moodtide train --labels` reads."""
    return _download(output.labels(corrections.labels(use.store.engine)), "moodtide-labels.jsonl")


@router.get("/topics", tags=["Topics"])
def list_topics(use: Use) -> list[topics.SavedTopic]:
    with use.reading() as connection:
        return topics.listing(connection)


@router.post("/topics", tags=["Topics"], status_code=201)
def add_topic(use: Use, topic: NewTopic) -> topics.SavedTopic:
    """The stored posts join it in the background, until its `unread` is 0."""
    saved = topics.add(use.store.engine, topic.name, topic.query)
    use.watch.wake()
    return saved


@router.delete("/topics", tags=["Topics"], status_code=204)
def remove_topic(use: Use, name: str) -> None:
    """Its figures and alerts go. Its posts stay."""
    topics.remove(use.store.engine, name)


def _events(given: list[Any] | dict[str, Any]) -> list[Event]:
    items = given if isinstance(given, list) else [given]
    if len(items) > limits.REQUEST_POSTS:
        raise HTTPException(413, f"A request may hold {limits.REQUEST_POSTS:,} posts.")
    events: list[Event] = []
    for number, item in enumerate(items, 1):
        found = events_of({"text": item} if isinstance(item, str) else item, Layout())
        raw = json.dumps(item) if any(isinstance(each, BadRecord) for each in found) else ""
        events += (entry.event for entry in entries(found, raw, number, source="http"))
    return events


def _download(lines: Iterator[str], name: str) -> StreamingResponse:
    def chunk() -> str:
        return "".join(islice(lines, 200))

    def chunks(first: str) -> Iterator[str]:
        yield first
        yield from iter(chunk, "")

    kind = "text/csv" if name.endswith(".csv") else "application/x-ndjson"
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    # The first is read now, so that a bad filter gets its message and not a broken file.
    return StreamingResponse(chunks(chunk()), headers=headers, media_type=kind)

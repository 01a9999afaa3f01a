"""A worker's Prometheus metrics and health check, over HTTP."""

import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer, make_server

import prometheus_client as prometheus
from prometheus_client.exposition import ThreadingWSGIServer

from moodtide.schemas.errors import MoodtideError
from moodtide.schemas.events import OUTCOMES
from moodtide.schemas.labels import STATUSES
from moodtide.stream.pipeline import Tally

FIRST_PORT = 9108

_posts = prometheus.Counter("moodtide_posts", "Records handled.", ["status"])
_skipped = prometheus.Counter("moodtide_already_stored", "Posts that needed no analysis.")
_stages = prometheus.Histogram("moodtide_stage_seconds", "Time in a stage, for a batch.", ["stage"])
_lag = prometheus.Gauge("moodtide_lag", "Offsets not yet acknowledged.", ["partition"])
_healthy = prometheus.Gauge("moodtide_healthy", "1 while /health answers 200.")


def count(tally: Tally) -> None:
    for status in *STATUSES, *OUTCOMES:
        _posts.labels(status).inc(tally.statuses[status])
    _skipped.inc(tally.already_stored)
    for stage, seconds in tally.seconds.items():
        _stages.labels(stage).observe(seconds)


def show_lag(by_partition: dict[int, int]) -> None:
    _lag.clear()
    for partition, offsets in by_partition.items():
        _lag.labels(partition).set(offsets)


class _Quiet(WSGIRequestHandler):
    def log_message(self, *_: Any) -> None:
        pass


def serve(host: str, port: int | None, problem: Callable[[], str | None]) -> WSGIServer:
    """Without a port, it takes the first free one, so that workers can share a machine."""
    metrics = prometheus.make_wsgi_app()
    count(Tally())
    _healthy.set_function(lambda: not problem())

    def app(request: dict[str, Any], start: Callable[..., Any]) -> Iterable[bytes]:
        if request["PATH_INFO"] != "/health":
            return metrics(request, start)  # type: ignore[no-any-return]
        why = problem()
        start("503 Service Unavailable" if why else "200 OK", [("Content-Type", "text/plain")])
        return [f"{why or 'ok'}\n".encode(errors="replace")]

    for candidate in range(FIRST_PORT, FIRST_PORT + 100) if port is None else [port]:
        with suppress(OSError):
            server = make_server(host, candidate, app, ThreadingWSGIServer, _Quiet)
            threading.Thread(target=server.serve_forever, name="metrics", daemon=True).start()
            return server
    raise MoodtideError(f"Metrics cannot be served at {host}:{candidate}. Is the port in use?")

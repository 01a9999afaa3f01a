"""`moodtide serve`, `grafana` and `prune`, and the settings of the page and of alerts."""

import re
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from tqdm import tqdm

from moodtide.cli import options
from moodtide.cli.logs import start_logging
from moodtide.cli.options import setting

if TYPE_CHECKING:
    from moodtide.monitor.watch import Watch
    from moodtide.store import Store

_UNITS = {"h": timedelta(hours=1), "d": timedelta(days=1), "w": timedelta(weeks=1)}


def _in(panel: str, name: str, help: str, **more: Any) -> Any:
    return setting(name, help, rich_help_panel=panel, **more)


@dataclass
class Web:
    host: Annotated[str, _in("Page", "host", "Any but loopback needs a token.")] = "127.0.0.1"
    port: Annotated[int, _in("Page", "port", "0 takes a free one.", min=0, max=65535)] = 8765
    token: Annotated[
        str | None, _in("Page", "token", "Prefer the variable: flags show in process lists.")
    ] = None

    @contextmanager
    def serving(self, store: Store, watch: Watch, engine: options.Engine) -> Iterator[None]:
        from moodtide.monitor import api, server

        listener = server.listen(self.host, self.port, self.token)
        backend = api.Backend(store, watch, engine.analyzer)
        with server.serving(listener, backend, self.token) as address:
            print(f"The page is at {address}, until Ctrl-C.", file=sys.stderr, flush=True)
            yield


@dataclass
class Alerting:
    notify: Annotated[
        list[str] | None,
        _in("Alerts", "notify", "A webhook's or an Apprise address for alerts; may be repeated."),
    ] = None
    minimum: Annotated[
        int, _in("Alerts", "alert-minimum", "The fewest posts that can raise one.", min=1)
    ] = 20
    cool_down: Annotated[
        int, _in("Alerts", "alert-cool-down", "Minutes before the same one can recur.", min=1)
    ] = 120

    def watch(self, db: str) -> Watch:
        from moodtide.monitor.watch import Watch

        return Watch(db, self.notify or (), self.minimum, 60 * self.cool_down)


def wait_for_the_end() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        while True:
            time.sleep(3600)


def serve(
    engine: options.Engine, web: Web, alerting: Alerting, db: options.Db = options.DEFAULT_DB
) -> None:
    """Show the page and answer the HTTP API, until Ctrl-C."""
    from moodtide.store import Store

    start_logging()
    with alerting.watch(db) as watch, Store(db) as store, web.serving(store, watch, engine):
        watch.wake()
        wait_for_the_end()


def grafana(
    write: Annotated[
        Path | None, setting("write", "A folder for the dashboards' JSON.", file_okay=False)
    ] = None,
    push: Annotated[str | None, setting("push", "Push them to the Grafana at this URL.")] = None,
    token: Annotated[
        str | None, setting("grafana-token", "A service account's token, for pushing.")
    ] = None,
    datasource: Annotated[
        str, setting("datasource", "The uid of Grafana's Postgres data source.")
    ] = "moodtide",
) -> None:
    """Write the Grafana dashboards, by default into ./dashboards, or push them."""
    from moodtide.monitor import grafana

    if push:
        print("Pushed", *grafana.push(push, token, datasource), sep="\n  ", file=sys.stderr)
    if folder := write or (None if push else Path("dashboards")):
        grafana.write(folder, datasource)
        print(f"The dashboards are in {folder}.", file=sys.stderr)


def _age(text: str) -> timedelta:
    if not (match := re.fullmatch(r"([1-9]\d{0,3}) ?(h|d|w)(ours?|ays?|eeks?)?", text.lower())):
        raise typer.BadParameter("Give hours, days or weeks, as in 36h, 90d or 12w.")
    return int(match[1]) * _UNITS[match[2]]


def prune(
    older_than: Annotated[
        timedelta, setting("older-than", "Such as 36h, 90d or 12w.", parser=_age, metavar="AGE")
    ],
    db: options.Db = options.DEFAULT_DB,
) -> None:
    """Drop old posts, with their corrections. The figures go on counting them."""
    from moodtide.store import Store, erasing

    before, dropped = datetime.now(UTC) - older_than, 0
    with Store(db, create=False) as store, tqdm(unit=" posts", delay=1, disable=None) as bar:
        for count in erasing.prune(store.engine, before):
            dropped += count
            bar.update(count)
    print(f"Dropped {dropped:,} posts from before {before:%Y-%m-%d %H:%M} UTC.", file=sys.stderr)

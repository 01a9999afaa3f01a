"""A file, a folder, standard input or a live feed as batches, and the closing summary."""

import io
import logging
import os
import signal
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import tzinfo
from enum import StrEnum
from itertools import chain, groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import dateutil.tz
import typer
from tqdm import tqdm

from moodtide.cli.options import setting
from moodtide.schemas.errors import SourceError
from moodtide.schemas.events import OUTCOMES, Entry
from moodtide.schemas.labels import STATUSES
from moodtide.schemas.post import BadRecord
from moodtide.schemas.times import Clock
from moodtide.stream.batching import batches
from moodtide.stream.columns import Layout
from moodtide.stream.readers.files import HEAD_BYTES, SUFFIXES, InputFormat, read_file

if TYPE_CHECKING:
    from moodtide.store import Store
    from moodtide.stream.feeds import Feed
    from moodtide.stream.pipeline import Tally

log = logging.getLogger(__name__)
Given = Annotated[
    str,
    typer.Argument(
        metavar="SOURCE", help="A file, a folder, - for standard input, bluesky or mastodon."
    ),
]
OnlyTopics = Annotated[bool, setting("only-topics", "Keep only the posts of saved topics.")]
_NOT_POSTS = ".", "~$", "readme", "license", "licence"


class DateOrder(StrEnum):
    DMY = "dmy"
    MDY = "mdy"


def _zone(name: str) -> tzinfo:
    if not (zone := dateutil.tz.gettz(f"UTC{name}" if name[:1] in "+-" else name)):
        raise typer.BadParameter("Give a zone such as Asia/Shanghai or +08:00.")
    return zone


def _input(name: str, help: str, **more: Any) -> Any:
    return setting(name, help, rich_help_panel="Input", **more)


@dataclass
class Reading:
    form: Annotated[InputFormat | None, _input("input-format", "If it is not found by itself.")] = (
        None
    )
    encoding: Annotated[str | None, _input("encoding", "If it is not found by itself.")] = None
    text_column: Annotated[str | None, _input("text-column", "The column of the text.")] = None
    id_column: Annotated[str | None, _input("id-column", "That of the id; '' for none.")] = None
    time_column: Annotated[str | None, _input("time-column", "That of the time; '' for none.")] = (
        None
    )
    date_order: Annotated[
        DateOrder | None, _input("date-order", "For dates such as 01/02/2027.")
    ] = None
    zone: Annotated[
        tzinfo | None,
        _input(
            "timezone", "Of times that name none.", parser=_zone, metavar="ZONE", show_default="UTC"
        ),
    ] = None
    platform: Annotated[str | None, _input("platform", "For posts that name none.")] = None
    image_root: Annotated[
        Path | None,
        _input(
            "image-root",
            "The folder that image paths start from and must stay in.",
            show_default="the file's folder",
            exists=True,
            file_okay=False,
        ),
    ] = None
    feed_url: Annotated[
        str | None, _input("feed-url", "A Mastodon server, or another Jetstream.")
    ] = None
    feed_token: Annotated[str | None, _input("feed-token", "A Mastodon access token.")] = None

    def layout(self) -> Layout:
        given = {"text": self.text_column, "id": self.id_column, "created_at": self.time_column}
        day_first = self.date_order is DateOrder.DMY if self.date_order else None
        chosen = tuple((name, column) for name, column in given.items() if column is not None)
        return Layout(chosen, Clock(self.zone or Clock.zone, day_first), self.platform)


class Source:
    """`image_root` is that of the batch that was given last."""

    def __init__(self, given: str, reading: Reading) -> None:
        self._reading, self.image_root, path = reading, reading.image_root, Path(given).absolute()
        self.feed: Feed | None = None
        self._files: list[Path] = []
        self._open: io.FileIO | None = None
        self._in_folder, self._bytes_done = False, 0
        self.name = "standard input" if given == "-" else str(path)
        if given in ("bluesky", "mastodon") and not path.is_file():
            from moodtide.stream.feeds import Jetstream, Mastodon

            url, token = reading.feed_url, reading.feed_token
            self.feed = Jetstream(url) if given == "bluesky" else Mastodon(url, token)
            self.name = self.feed.name
        elif given != "-":
            self._in_folder = path.is_dir()
            self._files = _files_in(path) if self._in_folder else [path]
            if not (self._in_folder or os.access(path, os.R_OK)):
                why = "no permission" if path.exists() else "there is no such file"
                raise SourceError(f"{given} cannot be read: {why}.")

    def batches(
        self, store: Store | None = None, only_topics: bool = False, progress: bool = True
    ) -> Iterator[list[Entry]]:
        """A feed's place is kept in `store`, once the caller has come back for the next batch."""
        from moodtide.stream import following

        found = following.follow(self.feed, store) if self.feed else self._read(progress)
        return following.in_topics(found, store) if store and only_topics else found

    def until_stopped(self) -> Any:
        """A feed has no other end, so there Ctrl-C and SIGTERM are no failure."""
        if self.feed:
            signal.signal(signal.SIGTERM, signal.default_int_handler)
        return suppress(*[KeyboardInterrupt] * bool(self.feed))

    def _read(self, progress: bool) -> Iterator[list[Entry]]:
        size = sum(path.stat().st_size for path in self._files)
        units: dict[str, Any] = (
            {"total": size, "unit": "B", "unit_scale": True} if size else {"unit": " records"}
        )
        folders = (
            groupby(self._files, lambda path: path.parent) if self._files else [(None, [None])]
        )
        with tqdm(**units, delay=1, leave=False, disable=None if progress else True) as bar:
            for folder, paths in folders:
                self.image_root = self._reading.image_root or folder
                for batch in batches(chain.from_iterable(map(self._entries, paths))):
                    yield batch
                    with suppress(ValueError):  # the file has just been closed
                        read = self._open.tell() if size and self._open else 0
                        bar.update(self._bytes_done + read - bar.n if size else len(batch))

    def _entries(self, path: Path | None) -> Iterator[Entry]:
        name, how = str(path or self.name), self._reading
        try:
            # Not `sys.stdin`, whose lock the reader thread would still hold at exit.
            with io.FileIO(path or 0, closefd=bool(path)) as self._open:
                stream = io.BufferedReader(self._open, HEAD_BYTES)
                yield from read_file(stream, name, how.form, how.encoding, how.layout())
        except (SourceError, OSError) as error:
            if not self._in_folder:
                raise
            log.warning("%s", error)
            yield Entry(BadRecord(str(error), source=name))
        self._bytes_done += path.stat().st_size if path else 0


def _files_in(folder: Path) -> list[Path]:
    found = [
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in SUFFIXES
        and path.is_file()
        and not any(part.lower().startswith(_NOT_POSTS) for part in path.relative_to(folder).parts)
    ]
    if not found:
        raise SourceError(f"{folder} holds no file that ends in {', '.join(SUFFIXES)}.")
    return sorted(found, key=lambda path: (path.parent, path.name))


def summarise(statuses: Counter[str], started: float, more: str = "") -> None:
    shown = *STATUSES, *filter(statuses.get, OUTCOMES)
    counts = ", ".join(f"{statuses[status]:,} {status}" for status in shown)
    seconds = time.monotonic() - started
    print(f"Read {statuses.total():,} in {seconds:.1f} s: {counts}.{more}", file=sys.stderr)


def summarise_stored(tally: Tally, started: float) -> None:
    more = f" {tally.already_stored:,} were already stored." if tally.already_stored else ""
    if tally.replaced:
        more += f" {tally.replaced:,} replaced a stored post of the same platform and id."
    if tally.statuses["rejected"]:
        more += " `moodtide export --rejected` says why."
    summarise(tally.statuses, started, more)

"""Settings that several commands take. Each is a flag and a MOODTIDE_* variable."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, is_dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from moodtide.stream.files import InputFormat

if TYPE_CHECKING:
    from moodtide.inference.analyzer import Analyzer

DEFAULT_DB = "sqlite:///moodtide.db"
DEFAULT_PARTITIONS = 12


def setting(name: str, help: str, **more: Any) -> Any:
    variable = "MOODTIDE_" + name.upper().replace("-", "_")
    return typer.Option(f"--{name}", envvar=variable, help=help, **more)


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Where the command takes a dataclass, it gets a flag for each of its fields."""
    own = inspect.signature(command).parameters.values()
    groups = {each.name: each.annotation for each in own if is_dataclass(each.annotation)}
    fields = {name: inspect.signature(group).parameters for name, group in groups.items()}  # type: ignore[arg-type]

    @wraps(command)
    def run(**given: Any) -> None:
        for name, group in groups.items():
            given[name] = group(**{field: given.pop(field) for field in fields[name]})  # type: ignore[operator]
        command(**given)

    flat = [each for each in own if each.name not in groups]
    flat += (each for group in fields.values() for each in group.values())
    run.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in flat}
    return run


File = Annotated[str, typer.Argument(help="JSON Lines or plain text; - for standard input.")]
Triton = Annotated[
    str | None, setting("triton", "Run the models on the Triton server at this host:port.")
]
Partitions = Annotated[int, setting("partitions", "For a topic that has to be created.", min=1)]
Db = Annotated[str, setting("db", "A SQLAlchemy URL for SQLite or Postgres, or a SQLite file.")]
Models = Annotated[
    Path | None, setting("models", "A bundle's folder, in place of the shipped one.")
]
Threads = Annotated[
    int | None, setting("threads", "Posts analysed at once.", min=1, show_default="cores")
]
NoImages = Annotated[bool, setting("no-images", "Load no image of any kind.")]
ImageRoot = Annotated[
    Path | None,
    setting(
        "image-root",
        "The folder that image paths start from and must stay in.",
        show_default="the file's folder",
        exists=True,
        file_okay=False,
    ),
]
Form = Annotated[
    InputFormat | None, setting("input-format", "What a line holds.", show_default="detected")
]
Encoding = Annotated[
    str | None, setting("encoding", "The source's encoding.", show_default="detected")
]


@dataclass
class Engine:
    models: Models = None
    no_images: NoImages = False
    threads: Threads = None
    triton: Triton = None

    def analyzer(self, image_root: Path | None = None) -> "Analyzer":
        from moodtide.inference.analyzer import Analyzer

        return Analyzer(
            self.models,
            images=not self.no_images,
            image_root=image_root,
            threads=self.threads,
            triton=self.triton,
        )

"""Settings that several commands take. Each is a flag and a MOODTIDE_* variable."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, is_dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from moodtide.schemas import limits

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


@dataclass
class Engine:
    models: Models = None
    no_images: NoImages = False
    threads: Threads = None
    triton: Triton = None
    image_networks: Annotated[
        list[str] | None,
        setting(
            "image-network", "A private network that image links may lead into; may be repeated."
        ),
    ] = None
    image_timeout: Annotated[
        float, setting("image-timeout", "Seconds for a linked image to arrive.", min=0.1)
    ] = limits.IMAGE_SECONDS

    def analyzer(self) -> Analyzer:
        from moodtide.inference.analyzer import Analyzer

        return Analyzer(
            self.models,
            images=not self.no_images,
            image_root=None,
            threads=self.threads,
            triton=self.triton,
            image_networks=self.image_networks or (),
            image_timeout=self.image_timeout,
        )

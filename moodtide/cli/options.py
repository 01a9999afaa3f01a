"""Settings that several commands take. Each is a flag and a MOODTIDE_* variable."""

from pathlib import Path
from typing import Annotated, Any

import typer

from moodtide.stream.files import InputFormat

DEFAULT_DB = "sqlite:///moodtide.db"
DEFAULT_PARTITIONS = 12


def setting(name: str, help: str, **more: Any) -> Any:
    variable = "MOODTIDE_" + name.upper().replace("-", "_")
    return typer.Option(f"--{name}", envvar=variable, help=help, **more)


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

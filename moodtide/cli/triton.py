"""`moodtide triton`."""

import logging
import shutil
import tempfile
from enum import StrEnum
from ipaddress import IPv4Address
from pathlib import Path
from typing import Annotated

from moodtide.cli import options
from moodtide.cli.logs import start_logging
from moodtide.schemas.errors import needs_extra

log = logging.getLogger(__name__)


class Device(StrEnum):
    CPU = "cpu"
    GPU = "gpu"


def triton(
    write: Annotated[
        Path | None,
        options.setting(
            "write", "Write the model repository here, and serve nothing.", file_okay=False
        ),
    ] = None,
    device: Annotated[
        Device | None,
        options.setting("device", "What runs the models.", show_default="gpu where nvidia-smi is"),
    ] = None,
    host: Annotated[
        str,
        options.setting(
            "triton-host",
            "The IPv4 address to listen on.",
            parser=lambda text: str(IPv4Address(text)),
            metavar="ADDRESS",
        ),
    ] = "127.0.0.1",
    port: Annotated[int, options.setting("triton-port", "For gRPC.", min=1, max=65535)] = 8001,
    metrics_port: Annotated[
        int | None, options.setting("triton-metrics-port", "Serve Triton's own metrics here.")
    ] = None,
    server: Annotated[
        str | None,
        options.setting(
            "server", "A tritonserver program to use.", show_default="one is installed"
        ),
    ] = None,
    models: options.Models = None,
    threads: options.Threads = None,
) -> None:
    """Serve the five models on Triton, or write its model repository."""
    from moodtide.inference.analyzer import cores
    from moodtide.inference.bundle import SHIPPED, Bundle

    with needs_extra("triton"):
        from moodtide.inference.triton import repository
        from moodtide.inference.triton.server import Listener, serve

    start_logging()
    bundle = Bundle(models or SHIPPED)
    gpu = device is Device.GPU if device else bool(shutil.which("nvidia-smi"))
    with tempfile.TemporaryDirectory(prefix="moodtide-triton-") as scratch:
        folder = write or Path(scratch)
        repository.write(bundle, folder, gpu, threads or cores())
        if write:
            log.info(
                "The repository is in %s. Its server needs %s.", write, repository.REQUIREMENTS
            )
        else:
            serve(bundle, folder, Listener(host, port, metrics_port), server)

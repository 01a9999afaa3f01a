"""Serves the page, the API and its docs."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import distribution, version
from pathlib import Path
from typing import Any

import uvicorn
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline

from moodtide.monitor.api import Backend, router
from moodtide.monitor.guard import Guard, is_loopback
from moodtide.schemas.errors import MoodtideError, NotFound, QueryError, Refusal
from moodtide.schemas.post import storable

PAGE = Path(__file__).parent / "page"


def application(backend: Backend) -> FastAPI:
    app = FastAPIOffline(
        title="Moodtide",
        version=version("moodtide"),
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},  # it would call swagger.io
    )
    app.state.backend = backend
    app.include_router(router)
    app.add_exception_handler(MoodtideError, _failure)
    app.add_exception_handler(RequestValidationError, _invalid)
    plotly = str(distribution("plotly").locate_file("plotly/package_data/plotly.min.js"))
    app.add_route("/plotly.min.js", lambda _: FileResponse(plotly), include_in_schema=False)
    app.add_route("/", lambda _: FileResponse(PAGE / "index.html"), include_in_schema=False)
    app.mount("/page", StaticFiles(directory=PAGE))
    return app


def listen(host: str, port: int, token: str | None) -> socket.socket:
    if not (token or is_loopback(host)):
        raise MoodtideError(
            f"Other machines could reach {host or 'every address'}, so it needs a token. "
            "Set MOODTIDE_TOKEN, for example to what `openssl rand -hex 16` gives."
        )
    if token and not (token.isascii() and token.isprintable() and token == token.strip()):
        raise MoodtideError("The token must be plain ASCII, to fit in an HTTP header.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise MoodtideError(
            f"The page cannot be served at {host}:{port}. Try another --host or --port. {error}"
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


@contextmanager
def serving(listener: socket.socket, backend: Backend, token: str | None) -> Iterator[str]:
    """In a thread. It gives the page's address."""
    config = uvicorn.Config(
        Guard(application(backend), token),
        log_config=None,
        lifespan="off",
        ws="none",
        timeout_graceful_shutdown=5,
    )
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), name="http", daemon=True)
    thread.start()
    host, port = listener.getsockname()[:2]
    try:
        yield f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    finally:
        server.should_exit = True
        thread.join(10)


def _failure(_: Request, error: Exception) -> JSONResponse:
    body: dict[str, Any] = {"detail": storable(str(error))}
    if isinstance(error, QueryError):
        body |= {"why": error.why, "at": error.at}
    refused = 404 if isinstance(error, NotFound) else 422
    return JSONResponse(body, refused if isinstance(error, Refusal) else 503)


def _invalid(_: Request, error: Exception) -> JSONResponse:
    """Without the input, which may be 64 MB."""
    assert isinstance(error, RequestValidationError)
    problems = (
        ": ".join([*map(str, each["loc"][1:]), each["msg"].removeprefix("Value error, ")])
        for each in error.errors()[:5]
    )
    return JSONResponse({"detail": storable("; ".join(problems))[:1000]}, 422)

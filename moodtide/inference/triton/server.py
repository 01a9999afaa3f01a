"""Runs a Triton server on a repository, and starts it again if it stops answering."""

import ipaddress
import logging
import os
import signal
import socket
import subprocess
import threading
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from moodtide.inference.bundle import Bundle
from moodtide.inference.triton import runtime
from moodtide.inference.triton.client import TritonEngine
from moodtide.inference.triton.repository import REQUIREMENTS
from moodtide.schemas.errors import EngineError, MoodtideError, Outage

log = logging.getLogger(__name__)
_STOP_SECONDS = 10


@dataclass(frozen=True)
class Listener:
    host: str
    port: int
    metrics_port: int | None


def serve(bundle: Bundle, repository: Path, at: Listener, program: str | None) -> None:
    """Until SIGTERM or SIGINT. Without a `program`, it installs one."""
    if not (program or ipaddress.ip_address(at.host).is_loopback):
        raise MoodtideError(
            "The built-in Triton is an old release with known flaws, so it listens only on "
            "loopback. To serve other machines, use docker/ or name a current one with --server."
        )
    try:
        socket.create_server((at.host, at.port)).close()  # Triton would share a port in silence
    except OSError as error:
        raise MoodtideError(f"Port {at.port} cannot be used: {error.strerror}") from None
    command, variables = ([program], {}) if program else runtime.install(repository / REQUIREMENTS)
    command += [
        f"--model-repository={repository}",
        "--disable-auto-complete-config",
        "--allow-http=false",
        "--log-info=false",
        f"--grpc-address={at.host}",
        f"--grpc-port={at.port}",
        f"--exit-timeout-secs={_STOP_SECONDS // 2}",
    ]
    if at.metrics_port:
        command += f"--metrics-address={at.host}", f"--metrics-port={at.metrics_port}"
    command += f"--allow-metrics={bool(at.metrics_port)}", "--allow-gpu-metrics=false"
    address = f"{'127.0.0.1' if at.host == '0.0.0.0' else at.host}:{at.port}"
    stop = threading.Event()
    for number in signal.SIGTERM, signal.SIGINT:
        signal.signal(number, lambda *_: stop.set())
    while not stop.is_set():
        server = psutil.Popen(command, env=os.environ | variables, stdout=subprocess.DEVNULL)
        try:
            _watch(server, bundle, address, stop)
        finally:
            _end(server)


def _watch(server: psutil.Popen, bundle: Bundle, address: str, stop: threading.Event) -> None:
    """Returns on a signal or a crash. Triton itself never revives a model's dead process."""
    while not _answers(bundle, address):
        if server.poll() is not None:
            raise MoodtideError("Triton did not start; the cause is above.")
        if stop.wait(0.1):
            return
    log.info("Triton is ready at %s", address)
    processes = [server, *server.children()]
    while not stop.wait(0.5):
        if not all(each.is_running() and each.status() != "zombie" for each in processes):
            log.warning("Triton or one of its models crashed, and is started again")
            return


def _answers(bundle: Bundle, address: str) -> bool:
    with suppress(EngineError, Outage):
        return bool(TritonEngine(bundle, address))
    return False


def _end(server: psutil.Popen) -> None:
    with suppress(psutil.NoSuchProcess):
        family = [server, *server.children()]
        server.terminate()
        for straggler in psutil.wait_procs(family, _STOP_SECONDS)[1]:
            straggler.kill()
    server.wait()

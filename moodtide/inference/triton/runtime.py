"""Installs a real Triton server from NVIDIA's PyTriton wheel, for use on this machine."""

import hashlib
import logging
import os
import shutil
import subprocess
import sys
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path
from uv import find_uv_bin

from moodtide.schemas.errors import MoodtideError

log = logging.getLogger(__name__)
_SERVER = "nvidia-pytriton==0.7.0"
# On NumPy 2, this server's models report ready and crash at the first request.
_NUMPY, _PYTHON = "numpy<2", ">=3.11,<3.13"


def install(requirements: Path) -> tuple[list[str], dict[str, str]]:
    """The server's command and environment variables. Only the first call downloads."""
    if sys.platform != "linux":
        raise MoodtideError("Triton runs only on Linux. Use docker/, or --write.")
    key = hashlib.sha256(_SERVER.encode() + requirements.read_bytes()).hexdigest()[:12]
    home = user_cache_path("moodtide", ensure_exists=True) / f"triton-{key}"
    with FileLock(home.with_suffix(".lock")):
        if not (home / "complete").exists():
            log.info("Installing Triton into %s", home)
            _build(home, requirements)
    (packages,) = home.glob("lib/python*/site-packages")
    interpreter = (home / "bin/python").resolve()
    libraries = interpreter.parents[1] / "lib", packages / "nvidia_pytriton.libs"
    paths = {"PATH": [home / "bin"], "LD_LIBRARY_PATH": libraries}
    variables = {
        name: os.pathsep.join([*map(str, first), *filter(None, [os.environ.get(name)])])
        for name, first in paths.items()
    }
    server = packages / "pytriton/tritonserver/bin/tritonserver"
    return [str(server), f"--backend-directory={home / 'backends'}"], variables


def _build(home: Path, requirements: Path) -> None:
    into = "--python", home / "bin/python"
    for arguments in (
        ("venv", "--clear", "--no-project", "--python", _PYTHON, home),
        ("pip", "install", *into, "--no-deps", _SERVER),
        ("pip", "install", *into, _NUMPY, "--requirements", requirements),
    ):
        if subprocess.run([find_uv_bin(), "--quiet", *arguments]).returncode:
            raise MoodtideError("Triton could not be installed; the cause is above.")
    (packages,) = home.glob("lib/python*/site-packages")
    server, backend = packages / "pytriton/tritonserver", home / "backends/python"
    shutil.copytree(server / "backends/python", backend)
    stubs = server / "python_backend_stubs" / packages.parent.name.removeprefix("python")
    Path(shutil.copy(stubs / "triton_python_backend_stub", backend)).chmod(0o755)
    (home / "complete").touch()

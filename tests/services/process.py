"""Background processes, and waiting on them."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress

import psutil

MOODTIDE = sys.executable, "-m", "moodtide"


class Missing(Exception):
    """A service's programs are not installed."""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def eventually(check, seconds=90):
    """The first true value that `check` gives."""
    deadline = time.monotonic() + seconds
    while not (value := check()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"still false after {seconds} s: {check}")
        time.sleep(0.1)
    return value


class Process:
    """Leaving a `with` block kills it and its children, and prints its log after an error."""

    def __init__(self, *command, **variables):
        self.command, self._variables = list(map(str, command)), variables
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self.start()

    def __enter__(self):
        return self

    def __exit__(self, error, *_):
        self.kill()
        if error:
            print(*self.command, "\n", self.log[-4000:], file=sys.stderr)
        self._log.close()

    def start(self):
        self._since = len(self.log)
        self.popen = psutil.Popen(
            self.command,
            stdin=subprocess.DEVNULL,
            stdout=self._log,
            stderr=self._log,
            env=os.environ | self._variables,
            start_new_session=True,
        )

    @property
    def log(self):
        file = self._log.fileno()
        return os.pread(file, os.fstat(file).st_size, 0).decode(errors="replace")

    @property
    def family(self):
        return [self.popen, *self.popen.children(recursive=True)]

    def wait_for(self, words, seconds=90):
        """Until the log of this start has them."""

        def logged():
            ended = self.popen.poll() is not None
            found = words in self.log[self._since :]
            assert found or not ended, self.log[-4000:]
            return found

        eventually(logged, seconds)
        return self

    def stop(self):
        """Sends SIGTERM, and gives the exit status."""
        self.popen.terminate()
        return self.popen.wait(60)

    def kill(self):
        if self.popen.poll() is None:
            family = self.family
            with suppress(ProcessLookupError):
                os.killpg(self.popen.pid, signal.SIGKILL)
            self.popen.wait()
            eventually(lambda: not any(map(_alive, family)))


def _alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != "zombie" or process.num_threads() > 1
    return False

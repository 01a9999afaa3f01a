import os
import shutil
import socket
import subprocess
import sys
import tempfile
import uuid
from pathlib import Path

import psycopg
import pytest
from hypothesis import settings

from moodtide import Analyzer, Post
from moodtide.cli.run import SAMPLE

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def missing():
    """Call it when a test's service is not installed."""

    def missing(reason):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)

    return missing


@pytest.fixture(scope="session")
def analyzer():
    return Analyzer(image_root=SAMPLE.parent)


@pytest.fixture(scope="session")
def sample():
    return [Post.model_validate_json(line) for line in SAMPLE.read_bytes().splitlines()]


@pytest.fixture(scope="session")
def analysed(analyzer, sample):
    return list(zip(sample, analyzer.analyze(sample), strict=True))


@pytest.fixture
def moodtide(tmp_path):
    """Runs the command as a user would, in an empty folder."""

    def run(*arguments, stdin=b"", ok=True, **variables):
        done = subprocess.run(
            [sys.executable, "-m", "moodtide", *map(str, arguments)],
            input=stdin,
            capture_output=True,
            cwd=tmp_path,
            env=os.environ | variables,
        )
        out, err = done.stdout.decode(), done.stderr.decode()
        assert (done.returncode == 0) == ok, err
        assert "Traceback" not in err, err
        return out, err

    return run


@pytest.fixture(scope="session")
def postgres(missing):
    """The address of a new Postgres server, on loopback."""
    initdb = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None
    )
    if not initdb:
        missing("Postgres is not installed; on Debian: apt-get install postgresql")
    user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [Path(initdb).resolve().with_name(program), "-D", "data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "-U", "moodtide", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        options = f"-h 127.0.0.1 -p {port} -k '' -c fsync=off -c timezone=Asia/Shanghai"
        run("pg_ctl", "start", "-l", "log", "-o", options)
        try:
            yield f"postgresql://moodtide@127.0.0.1:{port}"
        finally:
            run("pg_ctl", "stop", "-m", "immediate")


@pytest.fixture(params=["sqlite", "postgres"])
def db(request, tmp_path):
    """The URL of an empty database, once of each kind."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/test.db"
    server, name = request.getfixturevalue("postgres"), f"t{uuid.uuid4().hex}"
    with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return f"{server}/{name}"

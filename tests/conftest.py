import os
import subprocess

import pytest
from hypothesis import settings

from moodtide import Analyzer, Post
from moodtide.cli.run import SAMPLE
from tests.services.broker import Broker
from tests.services.browser import chromium
from tests.services.commands import Triton
from tests.services.postgres import Postgres
from tests.services.process import MOODTIDE, Missing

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
            [*MOODTIDE, *map(str, arguments)],
            input=stdin,
            capture_output=True,
            cwd=tmp_path,
            timeout=600,
            env=os.environ | variables,
        )
        out, err = done.stdout.decode(), done.stderr.decode()
        assert (done.returncode == 0) == ok, err
        assert "Traceback" not in err, err
        return out, err

    return run


def _service(kind):
    @pytest.fixture(scope="session")
    def service(missing):
        try:
            with kind() as running:
                yield running
        except Missing as reason:
            missing(str(reason))

    return service


postgres, broker, triton, browser = map(_service, (Postgres, Broker, Triton, chromium))


@pytest.fixture(params=["sqlite", "postgres"])
def db(request, tmp_path):
    """The URL of an empty database, once of each kind."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/test.db"
    return request.getfixturevalue("postgres").database()

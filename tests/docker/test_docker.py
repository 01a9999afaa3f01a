import os
import re
import subprocess
from pathlib import Path

import psycopg
import pytest
import yaml

from moodtide.store import Store
from tests.services.grafana import PANELS, expand
from tests.services.postgres import query

DOCKER = Path(__file__).parents[2] / "docker"
SERVICES = yaml.safe_load((DOCKER / "compose.yaml").read_text())["services"]


@pytest.mark.parametrize("name", SERVICES)
def test_a_service_is_pinned_checked_private_and_has_no_default_password(name):
    service = SERVICES[name]
    recipe = "build" in service and (DOCKER.parent / service["build"]["dockerfile"]).read_text()
    for image in re.findall(r"FROM (\S+)", recipe) if recipe else [service["image"]]:
        assert image.split(":")[1][0].isdigit()
    assert service["healthcheck"]["test"]
    assert all(port.startswith("127.0.0.1:") for port in service["ports"])
    for variable, value in service.get("environment", {}).items():
        assert "PASSWORD" not in variable or ":?" in value


def test_grafanas_role_can_only_read(postgres):
    db = postgres.database()
    script = ["psql", db, "--set", "ON_ERROR_STOP=1", "--file", DOCKER / "reader.sql"]
    subprocess.run(script, env=os.environ | {"READER_PASSWORD": "it's; secret"}, check=True)
    with Store(db):
        reader = db.replace("moodtide@", "reader@")
    assert query(reader, "SELECT count(*) FROM posts") == [(0,)]
    for sql in PANELS.values():
        query(reader, expand(sql, 0, 60))
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        query(reader, "DELETE FROM posts")

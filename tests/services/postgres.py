import os
import shutil
import subprocess
import tempfile
import uuid
from pathlib import Path

import psycopg

from tests.services.process import Missing, free_port


class Postgres:
    def __init__(self, durable=False):
        initdb = shutil.which("initdb") or max(
            Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None
        )
        if not initdb:
            raise Missing("Postgres is not installed; on Debian: apt-get install postgresql")
        self._programs = Path(initdb).resolve().parent
        self._user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        self._folder, port = tempfile.mkdtemp(), free_port()
        self._options = f"-h 127.0.0.1 -p {port} -k '' -c fsync={durable} -c timezone=Asia/Shanghai"
        self.address = f"postgresql://moodtide@127.0.0.1:{port}"

    def __enter__(self):
        if self._user:
            shutil.chown(self._folder, self._user)
        self._run("initdb", "-U", "moodtide", "-A", "trust", "-E", "UTF8", "--no-locale", "-N")
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()
        shutil.rmtree(self._folder)

    def start(self):
        self._run("pg_ctl", "start", "-l", "log", "-o", self._options)

    def kill(self):
        """Without a checkpoint, so that the next start has to recover."""
        if Path(self._folder, "data/postmaster.pid").exists():
            self._run("pg_ctl", "stop", "-m", "immediate")

    def database(self):
        """The URL of a new, empty one."""
        name = f"t{uuid.uuid4().hex}"
        query(f"{self.address}/postgres", f"CREATE DATABASE {name}")
        return f"{self.address}/{name}"

    def _run(self, program, *arguments):
        command = [self._programs / program, "-D", "data", *arguments]
        subprocess.run(
            command, user=self._user, cwd=self._folder, check=True, stdout=subprocess.DEVNULL
        )


def query(url, sql):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(sql)
        return cursor.fetchall() if cursor.description else None

"""A real PostgreSQL on loopback, and an empty database for each test."""

import itertools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest


class Postgres:
    def __init__(self, programs, port):
        self._programs, self.port, self._names = programs, port, itertools.count()
        self._user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        self.folder = Path(tempfile.mkdtemp())
        if self._user:
            shutil.chown(self.folder, self._user)
        self._run("initdb", "-U", "claw", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        self.control("start")

    def control(self, action, *flags):
        options = f"-h 127.0.0.1 -p {self.port} -k '' -c fsync=off -c shared_buffers=32MB"
        self._run("pg_ctl", action, "-w", "-l", "log", "-o", options, *flags)

    def url(self, database="postgres", port=None):
        return f"postgresql://claw:hunter2-secret@127.0.0.1:{port or self.port}/{database}"

    def query(self, sql, database="postgres"):
        import psycopg

        with psycopg.connect(self.url(database), autocommit=True) as connection:
            cursor = connection.execute(sql)
            return cursor.fetchall() if cursor.description else None

    def new_database(self, options=""):
        self.query(f"CREATE DATABASE {(name := f'test{next(self._names)}')} {options}")
        return name

    def _run(self, program, *arguments):
        done = subprocess.run(
            [self._programs / program, "-D", self.folder / "data", *arguments],
            user=self._user, cwd=self.folder, capture_output=True, text=True,
        )  # fmt: skip
        assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture(scope="session")
def postgres(free_port):
    pytest.importorskip("psycopg", reason="needs the extra `postgres`")
    found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")), shutil.which("initdb")]
    if not (initdb := next(filter(None, found), None)):
        pytest.skip("needs the PostgreSQL server")
    server = Postgres(Path(initdb).resolve().parent, free_port())
    yield server
    server.control("stop", "-m", "immediate")
    shutil.rmtree(server.folder)


@pytest.fixture
def database(postgres, claw):
    """Its address is in the config, but it is not yet chosen as the store."""
    name = postgres.new_database()
    claw.set("plugins.entries.postgres.config.url", postgres.url(name))
    yield name
    postgres.query(f"DROP DATABASE {name} (FORCE)")

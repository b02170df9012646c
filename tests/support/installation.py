"""The product as a user runs it: real processes, in a home and database of their own."""

import json
import os
import re
import subprocess
import sys
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

import httpx
import psutil
import psycopg
import pytest
import redis

from tests.support.programs import eventually, free_port, on_postgres
from tests.support.warm import WarmCommand

# A cold start, as a user's is.
MANAGE = [sys.executable, str(Path(__file__).parents[2] / "manage.py")]


class Installation:
    def __init__(self, folder, database_url):
        self.folder = folder
        self.env = os.environ | {
            "STUDYPLATFORM_HOME": str(folder / "home"),
            "DATABASE_URL": database_url,
            "DJANGO_SETTINGS_MODULE": "studyplatform.settings",
        }
        self.processes = []

    def run(self, *arguments):
        with TemporaryDirectory() as scratch:
            files = [Path(scratch, name) for name in ("output", "errors")]
            command = WarmCommand(list(map(str, arguments)), self.env, self.folder, *files)
            if command.wait(timeout=480) is None:
                command.kill()
            texts = [file.read_text() for file in files]
        return subprocess.CompletedProcess(arguments, command.wait(), *texts)

    def json(self, *arguments):
        done = self.run(*arguments, "--json")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def python(self, code):
        """Run code against this installation's database, and return what it prints."""
        done = self.run("shell", "--no-imports", "--command", code)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def query(self, sql):
        """One value from this installation's PostgreSQL database."""
        with psycopg.connect(self.env["DATABASE_URL"]) as database:
            return database.execute(sql).fetchone()[0]

    def start(self, *arguments, program=None, **env):
        log = self.folder / f"process-{len(self.processes)}.log"
        arguments, env = list(map(str, arguments)), self.env | env
        if program is None:
            process = WarmCommand(arguments, env, self.folder, log, log)
        else:
            with log.open("w") as output:
                process = subprocess.Popen(
                    [*program, *arguments], env=env, cwd=self.folder, stdout=output, stderr=output
                )
        process.log = log
        self.processes.append(process)
        return process

    def serve(self, *arguments, program=None):
        """Start the server. Its `signin` link and `address` are set once it answers."""
        server = self.start(*(arguments or ["serve"]), "--port", 0, program=program)

        def announced():
            assert server.poll() is None, server.log.read_text()
            return re.search(r"Sign in: +((http://[\d.:]+)\S+)", server.log.read_text())

        server.signin, server.address = eventually(announced, 400).groups()
        assert httpx.get(f"{server.address}/healthz", timeout=60).text == "ok"
        return server

    def stop(self):
        for process in self.processes:
            if process.poll() is None:
                children = psutil.Process(process.pid).children(recursive=True)
                process.kill()
                for child in children:  # gunicorn's would outlive it.
                    with suppress(psutil.NoSuchProcess):
                        child.kill()
            process.wait()


@contextmanager
def installed(folder):
    with _scratch_database() as url:
        installation = Installation(folder, url)
        try:
            yield installation
        finally:
            installation.stop()


@contextmanager
def _scratch_database():
    if not on_postgres():
        yield ""
        return
    url, name = os.environ["DATABASE_URL"], f"test_{uuid.uuid4().hex}"
    with psycopg.connect(url, autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name}")
        try:
            yield urlsplit(url)._replace(path=f"/{name}").geturl()
        finally:
            server.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def installation(tmp_path):
    with installed(tmp_path) as installation:
        yield installation


@pytest.fixture
def redis_url(tmp_path):
    port = free_port()
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]

    def answers():
        try:
            return redis.Redis("127.0.0.1", port).ping()
        except redis.ConnectionError:
            return False

    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL) as server:
        try:
            eventually(answers)
            yield f"redis://127.0.0.1:{port}/0"
        finally:
            server.kill()


@pytest.fixture
def bucket():
    """An empty bucket in moto's S3 server. Its `env` holds the settings that lead there."""
    import boto3
    from moto.server import ThreadedMotoServer

    port = free_port()
    server = ThreadedMotoServer("127.0.0.1", port, verbose=False)
    server.start()
    store = boto3.resource(
        "s3",
        endpoint_url=f"http://127.0.0.1:{port}",
        aws_access_key_id="dummy-access",
        aws_secret_access_key="dummy-secret",
        region_name="us-east-1",
    )
    made = store.create_bucket(Bucket=f"lab-{uuid.uuid4().hex}")
    made.env = {
        "STUDYPLATFORM_S3_URL": f"http://127.0.0.1:{port}/{made.name}/ours",
        "STUDYPLATFORM_S3_ACCESS_KEY": "dummy-access",
        "STUDYPLATFORM_S3_SECRET_KEY": "dummy-secret",
    }
    try:
        yield made
    finally:
        server.stop()

"""A throwaway installation on loopback: real processes that can be killed and started again."""

import csv
import json
import os
import random
import shutil
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from math import ceil
from pathlib import Path
from typing import Any

import httpx
import psutil
import psycopg
import redis

MANAGE = [sys.executable, str(Path(__file__).parents[1] / "manage.py")]
CONDITIONS = ("words", "concepts", "both")
_TRIES = 30
# No benchmark may meet a real database, broker, bucket or recruiter.
_OURS = ("DATABASE_URL", "CELERY_", "DJANGO_", "STUDYPLATFORM_", "AWS_", "MTURK_", "PROLIFIC_")
_WORDS = "oven flour guitar tune river bridge ticket garden winter engine pencil harbour"


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])


def wait_until(happened: Callable[[], object], what: str, seconds: float = 120) -> None:
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(httpx.TransportError, psycopg.OperationalError, redis.ConnectionError):
            if happened():
                return
        time.sleep(seconds / 2000)
    raise TimeoutError(f"Waited {seconds} s for {what}.")


def explanations(items: int) -> list[dict[str, str]]:
    chance, words = random.Random(0), _WORDS.split()
    return [
        {
            "item": str(item),
            "condition": condition,
            "label": f"Topic {item % 10}",
            "explanation": ", ".join(chance.sample(words, 6)),
        }
        for item in range(items)
        for condition in CONDITIONS
    ]


class Process:
    def __init__(self, command: Sequence[object], log: Path, **options: Any) -> None:
        self._command, self.log, self._options = [str(part) for part in command], log, options
        self._running: subprocess.Popen | None = None

    def start(self) -> None:
        with self.log.open("a") as output:
            self._running = subprocess.Popen(
                self._command, stdout=output, stderr=output, start_new_session=True, **self._options
            )

    def kill(self) -> None:
        """With SIGKILL, and its children too, which PostgreSQL puts in groups of their own."""
        if not self._running or not self.alive:  # Once it has ended, its id is not ours.
            return
        parent = psutil.Process(self._running.pid)
        parent.suspend()  # It must not replace them meanwhile.
        for process in [*parent.children(recursive=True), parent]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self._running.wait()

    @property
    def cpu_seconds(self) -> float:
        """Its children's too, living or ended."""
        if not self._running:
            return 0
        parent, total = psutil.Process(self._running.pid), 0.0
        for process in [parent, *parent.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                total += sum(process.cpu_times()[:4])
        return total

    @property
    def alive(self) -> bool:
        return self._running is not None and self._running.poll() is None

    @property
    def exit_code(self) -> int | None:
        return self._running.poll() if self._running else None


class Lab:
    """`embedded` is `studyplatform serve` on SQLite. Otherwise it is the deployment guide's."""

    def __init__(self, folder: Path, *, embedded: bool) -> None:
        self.folder, self.port, self.embedded = folder, free_port(), embedded
        self.address = f"http://127.0.0.1:{self.port}"
        self.env = {name: value for name, value in os.environ.items() if not name.startswith(_OURS)}
        self.env["STUDYPLATFORM_HOME"] = str(folder / "home")
        self.processes: dict[str, Process] = {}
        self._ready: dict[str, Callable[[], object]] = {
            "web": lambda: httpx.get(f"{self.address}/healthz", trust_env=False).is_success
        }
        if embedded:
            self._add("web", [*MANAGE, "serve", "--port", self.port])
            return
        self._add_postgres()
        self._add_redis()
        gunicorn = [sys.executable, "-m", "gunicorn", "-c", "python:studyplatform.gunicorn"]
        self._add("web", [*gunicorn, "--bind", f"127.0.0.1:{self.port}"])
        self._add("worker", [*MANAGE, "worker"])
        self._add("scheduler", [*MANAGE, "scheduler"])

    def start(self, name: str) -> None:
        """Unless it is running. Like a service manager, it tries a few times."""
        process, tries = self.processes[name], iter(range(_TRIES))

        def ready() -> object:
            if not process.alive:
                if next(tries, None) is None:
                    raise TimeoutError(f"{name} keeps stopping.")
                process.start()
                time.sleep(0.2)
            return process.alive and self._ready.get(name, lambda: True)()

        try:
            wait_until(ready, name)
        except TimeoutError as error:
            raise SystemExit(f"{error}\n{process.log.read_text()[-2000:]}") from None

    def run(self, *arguments: object) -> str:
        command = [*MANAGE, *map(str, arguments)]
        done = subprocess.run(command, env=self.env, capture_output=True, text=True)
        if done.returncode:
            raise SystemExit(done.stderr)
        return done.stdout

    def python(self, code: str) -> str:
        return self.run("shell", "--no-imports", "--command", code).strip()

    def query(self, sql: str) -> list[tuple]:
        if self.embedded:
            path = self.folder / "home" / "database.sqlite3"
            with closing(sqlite3.connect(path, timeout=60)) as file:
                return file.execute(sql).fetchall()
        with psycopg.connect(self.env["DATABASE_URL"]) as database:
            cursor = database.execute(sql)
            return cursor.fetchall() if cursor.description else []

    def explanations_file(self, items: int) -> Path:
        table, rows = self.folder / "explanations.csv", explanations(items)
        with table.open("w", newline="") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)
        return table

    def draft(self, *, items: int, raters: int) -> int:
        """The paper's design: three conditions, and twenty trials a person."""
        table = self.explanations_file(items)
        created = self.run("study", "create", "--explanations", table, "--raters", raters, "--json")
        return int(json.loads(created)["study"])

    def open_study(self, *, answers: float, items: int = 200) -> str:
        raters = ceil(answers / items / len(CONDITIONS))
        return self.launch(self.draft(items=items, raters=raters))

    def launch(self, study: int) -> str:
        """Open it, labelled as simulated, and return the path that people come in by."""
        return self.python(
            "from evaluation.models import Study\n"
            "from evaluation.studies.launch import launch_study\n"
            f"Study.objects.filter(pk={study}).update(simulated=True)\n"
            f"print(launch_study(study=Study.objects.get(pk={study})).entry_path)"
        )

    def _add(self, name: str, command: Sequence[object], **options: Any) -> None:
        log = self.folder / f"{name}.log"
        self.processes[name] = Process(command, log, env=self.env, cwd=self.folder, **options)

    def _add_postgres(self) -> None:
        debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
        initdb = shutil.which(
            "initdb", path=os.pathsep.join([*map(str, debian), *os.get_exec_path()])
        )
        if not initdb or not shutil.which("redis-server"):
            raise SystemExit("Install PostgreSQL and Redis: this starts servers of its own.")
        cluster, port = self.folder / "postgres", free_port()
        cluster.mkdir(mode=0o700)
        owner: Mapping[str, Any] = {}
        if os.geteuid() == 0:  # PostgreSQL does not run as root.
            owner = {"user": "postgres", "group": "postgres"}
            shutil.chown(cluster, **owner)
            self.folder.chmod(0o711)
        flags = ["--auth=trust", "--username=postgres", "--encoding=UTF8", "--no-locale"]
        subprocess.run(
            [initdb, cluster, *flags], check=True, stdout=subprocess.DEVNULL, cwd=cluster, **owner
        )
        server = Path(initdb).with_name("postgres")
        self._add("postgres", [server, "-D", cluster, "-h127.0.0.1", "-p", port, "-k", ""], **owner)
        self.env["DATABASE_URL"] = f"postgres://postgres@127.0.0.1:{port}/postgres"
        self._ready["postgres"] = lambda: self.query("SELECT 1")

    def _add_redis(self) -> None:
        port = free_port()
        self._add("redis", ["redis-server", "--bind", "127.0.0.1", "--port", port, "--save", ""])
        self.env["CELERY_BROKER_URL"] = f"redis://127.0.0.1:{port}/0"
        self._ready["redis"] = lambda: redis.Redis("127.0.0.1", port).ping()


@contextmanager
def running_lab(
    *,
    embedded: bool = False,
    disk: Path | None = None,
    only: Sequence[str] = (),
    env: Mapping[str, str] = {},
) -> Iterator[Lab]:
    with tempfile.TemporaryDirectory(dir=disk, ignore_cleanup_errors=True) as folder:
        lab = Lab(Path(folder), embedded=embedded)
        lab.env.update(env)
        try:
            for name in only or lab.processes:
                if name == "web":
                    lab.run("migrate")
                lab.start(name)
            yield lab
        finally:
            for process in reversed(lab.processes.values()):
                process.kill()

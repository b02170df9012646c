"""Potato, the annotation server that `load` compares with, given the same task."""

import json
import re
import subprocess
import sys
import venv
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path

import httpx
from platformdirs import user_cache_path

from benchmarks.crowd import Browser, Record, Unexpected
from benchmarks.servers import Process, explanations, free_port, wait_until

VERSION = "2.12.1"
TRIALS = 20
_INSTANCE = re.compile(r'name="instance_id" type="hidden" value="([^"]+)"')
_JSON = {"Content-Type": "application/json"}


def installed(folder: Path | None) -> Path:
    """The programs of an environment of its own, which is made on first use and then kept."""
    folder = folder or user_cache_path("studyplatform") / f"potato-{VERSION}"
    programs = folder.resolve() / "bin"
    if not all((programs / name).exists() for name in ("potato", "gunicorn")):
        print(f"Installing Potato {VERSION} into {folder}", file=sys.stderr)
        venv.create(folder, with_pip=True)
        wanted = [f"potato-annotation=={VERSION}", f"gunicorn=={version('gunicorn')}"]
        subprocess.run([programs / "pip", "install", "-q", *wanted], check=True, stdout=sys.stderr)
    return programs


@contextmanager
def running_potato(programs: Path, folder: Path, *, items: int) -> Iterator[tuple[int, Process]]:
    """As its own container runs it, but with no access log: gunicorn, one process, eight threads.

    It keeps items and answers in that process's memory, and its container refuses a second.
    """
    lines = (
        json.dumps({"id": f"{row['item']}-{row['condition']}", "text": row["explanation"]}) + "\n"
        for row in explanations(items)
    )
    (folder / "items.jsonl").write_text("".join(lines))
    questions = {"fits": ["yes", "no"], "confidence": list("12345")}
    settings = {
        "annotation_task_name": "Simulated load",
        "task_dir": ".",
        "output_annotation_dir": "answers",
        "data_files": ["items.jsonl"],
        "item_properties": {"id_key": "id", "text_key": "text"},
        "user_config": {"allow_all_users": True},
        "require_password": False,
        "max_annotations_per_user": TRIALS,
        "annotation_schemes": [
            {"annotation_type": "radio", "name": name, "description": name, "labels": labels}
            for name, labels in questions.items()
        ],
    }
    (folder / "config.yaml").write_text(json.dumps(settings))
    port = free_port()
    command: list[object] = [
        programs / "gunicorn",
        f"--bind=127.0.0.1:{port}",
        "--no-control-socket",
    ]
    command += ["--workers=1", "--threads=8", "--timeout=120", "--keep-alive=30"]
    command += ["potato.flask_server:create_app('config.yaml')"]
    server = Process(command, folder / "server.log", cwd=folder)
    server.start()
    try:
        wait_until(
            lambda: httpx.get(f"http://127.0.0.1:{port}/", timeout=60, trust_env=False), "Potato"
        )
        yield port, server
    finally:
        server.kill()


def stored_answers(folder: Path) -> int:
    states = (json.loads(path.read_text()) for path in folder.glob("answers/*/user_state.json"))
    return sum(len(state["instance_id_to_label_to_value"]) for state in states)


class Annotator:
    """Two requests an answer, the fewest that Potato allows. Its own page sends more."""

    def __init__(self, browser: Browser, number: int, record: Record) -> None:
        self._browser, self._number = browser, number
        self._instance, self._given = "", 0

    def arrive(self) -> None:
        if not self._read(self._browser.open("/auth", f"email=simulated-{self._number}")):
            raise Unexpected("Turned away")

    def answer(self) -> bool:
        answers = {"annotations": {"fits:yes": "yes", "confidence:3": "3"}, "span_annotations": []}
        if json.loads(self._send("/updateinstance", answers))["status"] != "success":
            raise Unexpected("Not saved")
        self._given += 1
        return self._read(self._send("/annotate", {"action": "next_instance"})) and (
            self._given < TRIALS
        )

    def _send(self, path: str, body: dict) -> str:
        return self._browser.open(path, json.dumps(body | {"instance_id": self._instance}), _JSON)

    def _read(self, page: str) -> bool:
        self._instance = found[1] if (found := _INSTANCE.search(page)) else ""
        return bool(found)

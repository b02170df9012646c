"""Trained models' folders, kept behind Django's storage API."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Lock

from django.core.files import File
from django.core.files.storage import default_storage

from evaluation.errors import Refused

_trying = Lock()


@contextmanager
def one_try_at_a_time() -> Iterator[None]:
    """Each try of a text starts a process that loads torch."""
    if not _trying.acquire(blocking=False):
        raise Refused("Another text is being read. Try again in a few seconds.")
    try:
        yield
    finally:
        _trying.release()


def store_folder(source: Path, target: str) -> None:
    for path in source.rglob("*"):
        if path.is_file():
            with path.open("rb") as file:
                default_storage.save(f"{target}/{path.relative_to(source).as_posix()}", File(file))


def fetch_folder(source: str, target: Path) -> None:
    try:
        for name in default_storage.listdir(source)[1]:
            with default_storage.open(f"{source}/{name}") as file:
                (target / name).write_bytes(file.read())
    except FileNotFoundError as error:
        raise Refused("The files of these models are missing. Train them again.") from error

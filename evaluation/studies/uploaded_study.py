"""A study file that came through the site. It may name only the files that came with it."""

import zipfile
from collections.abc import Sequence
from pathlib import Path, PurePath
from shutil import copyfileobj
from tempfile import TemporaryDirectory

from django.core.files import File

from analysis._wording import listed, quoted
from evaluation.core.audit import Actor
from evaluation.errors import Refused
from evaluation.models import Project, Study
from evaluation.stimuli.media.sources import UNREADABLE, cannot_unpack, checked_members
from evaluation.studies.study_file import (
    MAX_BYTES,
    STUDY_FILE,
    create_from_settings,
    read_study_file,
)

MOST_UNPACKED_BYTES = 600_000_000


def create_from_upload(*, project: Project, files: Sequence[File], actor: Actor) -> Study:
    """`files` are a study file and its tables, loose or zipped."""
    with TemporaryDirectory() as name:
        folder = Path(name).resolve()
        for file in files:
            _unpack(file, folder)
        try:
            settings = read_study_file(_study_file(folder))
        except (RuntimeError, ValueError):  # From expanding a ~ in a path.
            raise Refused("A study file can name only the files that come with it.") from None
        for key in ("stimuli", "explanations"):
            if isinstance(settings.get(key), int):
                raise Refused(
                    "An uploaded study file brings its own table, so name that file, as in "
                    f'{key} = "{key}.csv". To use a set that is here, start from that set.'
                )
        for key, path in settings.items():
            if isinstance(path, Path) and not _is_in(folder, path):
                raise Refused(
                    f"{key} names {quoted(path.name)}, which was not uploaded with the study file. "
                    "Put it beside the study file, and zip or choose them together."
                )
        return create_from_settings(project=project, settings=settings, actor=actor)


def _unpack(file: File, folder: Path) -> None:
    name = PurePath(file.name or STUDY_FILE).name
    try:
        if not name.lower().endswith(".zip"):
            with (folder / name).open("wb") as copy:
                return copyfileobj(file, copy)
        with zipfile.ZipFile(file) as archive:
            checked_members(archive, name, MOST_UNPACKED_BYTES)
            # This keeps every member inside the folder, and makes no links.
            archive.extractall(folder)
    except UNREADABLE:
        raise cannot_unpack(name) from None


def _study_file(folder: Path) -> Path:
    found = [
        path
        for path in sorted(folder.rglob("*"))
        # A Mac adds a hidden twin of each file to its zips.
        if path.suffix.lower() == ".toml" and path.is_file() and not path.name.startswith("._")
    ]
    found = [path for path in found if path.name.lower() == STUDY_FILE] or found
    if not found:
        raise Refused(f"There is no {STUDY_FILE} among these files. Add it, or start from a table.")
    if len(found) > 1:
        names = listed([quoted(str(path.relative_to(folder))) for path in found])
        raise Refused(f"There are several study files here: {names}. Upload one at a time.")
    if found[0].stat().st_size > MAX_BYTES:
        raise Refused(f"{found[0].name} is not a study file, which is TOML of at most 1 MB.")
    return found[0]


def _is_in(folder: Path, path: Path) -> bool:
    try:
        return path.resolve().is_relative_to(folder) and path.is_file()
    except (OSError, ValueError):
        return False

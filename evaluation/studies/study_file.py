"""A study as a file: study.toml, beside the tables that it names."""

import time
import tomllib
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from operator import methodcaller
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

import tomli_w
from bs4 import UnicodeDammit
from django.core.files import File
from django.db import transaction

from evaluation.core.audit import COMMAND, Actor, audit
from evaluation.errors import Refused
from evaluation.models import ExplanationSet, PairList, Project, Study
from evaluation.stimuli.imported_explanations import explanation_lines, staged_explanations
from evaluation.stimuli.media.sources import MediaSource
from evaluation.stimuli.media.store import write_media_zip
from evaluation.stimuli.sets import StagedSet
from evaluation.stimuli.tables import pair_lines, staged_table, table_lines
from evaluation.studies.drafts import fitted_draft, save_draft
from evaluation.studies.recruiting_settings import export_recruiting, set_recruiting

FORMAT = 1
MAX_BYTES = 1_000_000
STUDY_FILE = "study.toml"
MEDIA_FILE = "stimuli.zip"
_SETS = {"stimuli", "explanations"}


def read_study_file(path: Path) -> dict[str, Any]:
    with path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES or path.suffix.lower() in (".csv", ".jsonl", ".xlsx", ".tsv"):
        raise Refused(
            f"{path.name} is not a study file, which is TOML of at most 1 MB. To make a study "
            f"from a table, use --stimuli or --explanations {path}."
        )
    text = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup
    try:
        settings = _lower_keys(tomllib.loads(text or ""))
    except (ValueError, RecursionError) as error:
        raise Refused(f"{path.name} is not valid TOML: {error}.") from None
    if (found := settings.pop("format", FORMAT)) != FORMAT:
        raise Refused(f"{path.name} has format {found!r}, and this release reads format {FORMAT}.")
    if len(named := settings.keys() & _SETS) != 1:
        raise Refused(
            f'{path.name} needs one line like stimuli = "outputs.csv" or explanations = '
            '"explanations.csv", above the first [table].'
        )
    for key in named | settings.keys() & {"pairs"}:
        if isinstance(table := settings[key], str):
            settings[key] = path.parent / Path(table.strip()).expanduser()
        elif type(table) is not int or key == "pairs":
            raise Refused(f'{path.name}: {key} is the name of a file, as in {key} = "{key}.csv"')
    return {"name": path.stem} | settings


def create_from_settings(
    *, project: Project, settings: dict[str, Any], actor: Actor = COMMAND
) -> Study:
    """`stimuli` or `explanations` is a table or a set's id, and `pairs` a table.

    A table is a path or an open file. A refusal leaves nothing imported.
    """
    design = dict(settings)
    key = "stimuli" if "stimuli" in design else "explanations"
    source, name = design.pop(key), design.pop("name", None)
    if not isinstance(recruiting := design.pop("recruiting", {}), dict):
        raise Refused("recruiting must be a table, under a line that says [recruiting].")
    with ExitStack() as files:
        table = _opened(source, files) if isinstance(source, Path | File) else None
        if not table:
            if not (found := ExplanationSet.objects.filter(pk=source).first()):
                raise Refused(f"There is no explanation set {source}.")
            staged = StagedSet(found, lambda: found)
        elif key == "stimuli":
            media = MediaSource(beside=Path(str(table.name)))
            staged = files.enter_context(
                staged_table(project=project, file=table, source=media, actor=actor)
            )
        else:
            staged = files.enter_context(
                staged_explanations(project=project, file=table, actor=actor)
            )
        if pairs := design.get("pairs"):
            design["pairs"] = _opened(pairs, files)
        study = fitted_draft(staged.stimuli, str(name or staged.stimuli.name), design)
        with transaction.atomic():
            if (stimuli := staged.publish()) != staged.stimuli:
                equal = study.pair_list and PairList(
                    explanations=stimuli, pairs=study.pair_list.pairs
                )
                study = fitted_draft(stimuli, study.name, design | {"pairs": equal})
            study.explanations = stimuli
            save_draft(study)
            set_recruiting(study, recruiting, actor=None)
            audit(actor, "Created the study.", study)
    return study


def _opened(table: Path | File, files: ExitStack) -> File:
    return File(files.enter_context(table.open("rb"))) if isinstance(table, Path) else table


def set_lines(stimuli: ExplanationSet) -> Iterator[str]:
    return table_lines(stimuli) if stimuli.is_table else explanation_lines(stimuli)


def study_files(study: Study) -> dict[str, str]:
    """The texts by name. With any media, they make the same study on any installation."""
    key = "stimuli" if study.explanations.is_table else "explanations"
    tables = {key: set_lines(study.explanations)}
    if study.pair_list:
        tables["pairs"] = pair_lines(study.pair_list)
    design = study.design.model_dump(exclude_none=True) | {
        "wording": study.design.own_words,
        "sensitive": study.sensitive,
    }
    settings = {"format": FORMAT, "name": study.name} | {key: f"{key}.jsonl" for key in tables}
    settings |= design | {"recruiting": export_recruiting(study)}
    text = tomli_w.dumps(
        {key: value for key, value in settings.items() if value not in ([], {})},
        multiline_strings=True,
    )
    return {STUDY_FILE: text} | {f"{key}.jsonl": "".join(lines) for key, lines in tables.items()}


def study_writers(study: Study) -> dict[str, Callable[[IO[bytes]], object]]:
    """By name, what writes each file of an export. Media are too large to be held in memory."""
    writers: dict[str, Callable[[IO[bytes]], object]] = {
        name: methodcaller("write", text.encode()) for name, text in study_files(study).items()
    }
    if study.explanations.assets.exists():
        writers[MEDIA_FILE] = partial(write_media_zip, study.explanations)
    return writers


def study_zip(study: Study) -> Iterator[bytes]:
    with TemporaryFile() as packed:
        with zipfile.ZipFile(packed, "w") as archive:
            for name, write in study_writers(study).items():
                member = zipfile.ZipInfo(name, time.localtime()[:6])
                is_media = name == MEDIA_FILE
                member.compress_type = zipfile.ZIP_STORED if is_media else zipfile.ZIP_DEFLATED
                with archive.open(member, "w", force_zip64=is_media) as file:
                    write(file)
        yield from File(packed).chunks()


def _lower_keys(value: Any) -> Any:
    if isinstance(value, dict):
        keys = [key.lower().replace("-", "_") for key in value]
        if twice := [key for key in keys if keys.count(key) > 1]:
            raise Refused(f"The study file sets {twice[0]} twice, in two spellings. Keep one.")
        return dict(zip(keys, map(_lower_keys, value.values()), strict=True))
    return [_lower_keys(each) for each in value] if isinstance(value, list) else value

"""A study as a file: study.toml, beside the table of explanations that it names."""

import io
import tomllib
import zipfile
from pathlib import Path
from typing import Any

import tomli_w
from bs4 import UnicodeDammit
from django.core.files import File
from django.db import transaction

from evaluation.design.study import parse_design
from evaluation.errors import Refused
from evaluation.models import ExplanationSet, Project, Study
from evaluation.stimuli.imported_explanations import explanation_lines, import_explanations
from evaluation.studies.drafts import create_study
from evaluation.studies.recruiting_settings import apply_plan, export_plan

FORMAT = 1
MAX_BYTES = 1_000_000
STUDY_FILE, EXPLANATIONS_FILE = "study.toml", "explanations.jsonl"


def read_study_file(path: Path) -> dict[str, Any]:
    with path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES or path.suffix.lower() in (".csv", ".jsonl", ".xlsx", ".tsv"):
        raise Refused(
            f"{path.name} is not a study file, which is TOML of at most 1 MB. To make a study "
            f"from a table, use --explanations {path}."
        )
    text = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup
    try:
        settings = _lower_keys(tomllib.loads(text or ""))
    except (ValueError, RecursionError) as error:
        raise Refused(f"{path.name} is not valid TOML: {error}.") from None
    if (found := settings.pop("format", FORMAT)) != FORMAT:
        raise Refused(f"{path.name} has format {found!r}, and this release reads format {FORMAT}.")
    if isinstance(table := settings.get("explanations"), str):
        settings["explanations"] = path.parent / Path(table.strip()).expanduser()
    elif type(table) is not int:
        raise Refused(f'{path.name} needs a line like: explanations = "explanations.csv"')
    return {"name": path.stem} | settings


@transaction.atomic
def create_from_settings(*, project: Project, settings: dict[str, Any]) -> Study:
    """`explanations` is a table's path or a set's id. A refusal leaves nothing imported."""
    design = dict(settings)
    source, name = design.pop("explanations"), design.pop("name", None)
    if not isinstance(plan := design.pop("recruiting", {}), dict):
        raise Refused("recruiting must be a table, under a line that says [recruiting].")
    parse_design(design)
    if isinstance(source, Path):
        with source.open("rb") as file:
            explanations = import_explanations(project=project, file=File(file))
    elif found := ExplanationSet.objects.filter(pk=source).first():
        explanations = found
    else:
        raise Refused(f"There is no explanation set {source}.")
    study = create_study(explanations=explanations, name=str(name or explanations.name), **design)
    apply_plan(study, plan)
    return study


def study_files(study: Study) -> dict[str, str]:
    """The files by name. They make the same study on any installation."""
    design = study.design.model_dump(exclude_none=True) | {
        "wording": study.design.own_words,
        "sensitive": study.sensitive,
    }
    settings = {"format": FORMAT, "name": study.name, "explanations": EXPLANATIONS_FILE}
    settings |= design | {"recruiting": export_plan(study)}
    return {
        STUDY_FILE: tomli_w.dumps(
            {key: value for key, value in settings.items() if value not in ([], {})},
            multiline_strings=True,
        ),
        EXPLANATIONS_FILE: "".join(explanation_lines(study.explanations)),
    }


def study_zip(study: Study) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in study_files(study).items():
            archive.writestr(name, text)
    return packed.getvalue()


def _lower_keys(value: Any) -> Any:
    if isinstance(value, dict):
        keys = [key.lower().replace("-", "_") for key in value]
        if twice := [key for key in keys if keys.count(key) > 1]:
            raise Refused(f"The study file sets {twice[0]} twice, in two spellings. Keep one.")
        return dict(zip(keys, map(_lower_keys, value.values()), strict=True))
    return [_lower_keys(each) for each in value] if isinstance(value, list) else value

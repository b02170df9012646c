"""The command-line flags that `train`, `compare` and `explain` share."""

import sys
from argparse import ArgumentParser
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import pandas as pd
from django.core.files import File

from analysis.corpus import read_corpus
from analysis.tables import Table, read_table
from evaluation.core.projects import DEFAULT_PROJECT, project_for_import
from evaluation.corpora.frames import choose_columns, uploaded_table, with_columns
from evaluation.corpora.uploads import import_corpus
from evaluation.errors import Refused
from evaluation.management.base import StudyplatformCommand, add_column_flags, add_json_flag, record
from evaluation.models import Corpus
from evaluation.training.experiments.knowledge import read_knowledge
from modeling.catalog import DEVICES, MODELS, PAPER_MODELS, PRESETS, SOURCES
from modeling.splits import check_splittable
from modeling.tagging.documents import Knowledge


def add_model_flags(parser: ArgumentParser, *, folds: int) -> None:
    add = parser.add_argument
    add("--models", default=",".join(PAPER_MODELS), help=f"from {', '.join(MODELS)}")
    add_column_flags(parser)
    add_split_flags(parser)
    add("--preset", choices=PRESETS, default="best")
    add("--folds", type=int, default=folds)
    add("--seed", type=int, default=0)
    add("--knowledge", choices=SOURCES, default="wordnet", help="where concepts come from")
    add("--knowledge-file", type=Path, metavar="FILE", help="for table and metamap-output")
    add("--word-vectors", type=Path, metavar="FILE", help="in word2vec's format")
    add("--concept-vectors", type=Path, metavar="FILE", help="likewise, such as SW2V")
    add("--transformer", default="", metavar="NAME", help="for the BERT models: a name or folder")
    add("--device", choices=DEVICES, default="auto")
    add("--project", default=DEFAULT_PROJECT, metavar="NAME")
    add_json_flag(parser)


def add_split_flags(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--split", metavar="COL", help='of train, dev and test; `split` by default, "" for none')
    add("--group", metavar="COL", help="rows with one value stay together; `group` by default")


def given_flags(command: StudyplatformCommand, options: dict[str, Any]) -> set[str]:
    parser = command.create_parser("", "")
    return {name for name, value in options.items() if value != parser.get_default(name)}


def is_switched_on(
    command: StudyplatformCommand,
    options: dict[str, Any],
    switch: str,
    *,
    needed_by: set[str],
    excludes: set[str],
) -> bool:
    """Whether the flag `switch` was given. A flag that would then be ignored is refused."""
    asked = options[switch] is not None
    if stray := sorted(given_flags(command, options) & (excludes if asked else needed_by)):
        fault = "does not go with" if asked else "needs"
        raise Refused(f"--{stray[0].replace('_', '-')} {fault} --{switch}.")
    return asked


def anchored(model: str) -> str:
    """A folder's path becomes absolute, since a worker runs in another one."""
    folder = Path(model).expanduser()
    return str(folder.resolve()) if model and folder.is_dir() else model


def model_settings(options: dict[str, Any]) -> dict[str, Any]:
    """Fields of a `Plan`. Paths become absolute, since a worker runs in another folder."""
    found = {name: options[name] for name in ("preset", "folds", "seed", "device", "transformer")}
    found["models"] = [
        name.strip().lower() for name in options["models"].split(",") if name.strip()
    ]
    found["transformer"] = anchored(found["transformer"])
    for name in ("word_vectors", "concept_vectors"):
        if path := options[name]:
            if not path.is_file():
                raise Refused(f"There is no file {path}.")
            found[name] = str(path.resolve())
    return found


def chosen_knowledge(options: dict[str, Any], texts: Iterable[str]) -> Knowledge:
    if options["knowledge_file"] is None:
        return read_knowledge(options["knowledge"], None, texts)
    with options["knowledge_file"].open("rb") as file:
        return read_knowledge(options["knowledge"], File(file), texts)


def stored_columns(
    corpus: Corpus,
    options: dict[str, Any],
    check: Callable[[pd.DataFrame], object] = check_splittable,
) -> dict[str, Any]:
    """The `split` and the `group` column."""
    return _columns(uploaded_table(corpus), corpus.text_column, corpus.label_column, check, options)


def unstored_corpus(options: dict[str, Any]) -> tuple[pd.DataFrame, dict[str, str]]:
    """The file as the models take it, and its `split` and `group` column."""
    path, text, label = options["corpus"], options["text"], options["label"]
    frame, table = read_corpus(path, text=text, label=label), read_table(path, expect=(text, label))
    columns = _columns(table, text, label, check_splittable, options)
    return with_columns(frame, table, **columns), columns


def _columns(
    table: Table,
    text: str,
    label: str,
    check: Callable[[pd.DataFrame], object],
    options: dict[str, Any],
) -> dict[str, str]:
    chosen = choose_columns(
        table, text, label, check, split=options["split"], group=options["group"]
    )
    for warning in chosen.warnings:
        print(f"Warning: {warning}", file=sys.stderr)
    return chosen.names


def stored_corpus(options: dict[str, Any]) -> Corpus:
    path = Path(options["corpus"])
    if options["corpus"].isdecimal() and not path.exists():
        return record(Corpus, int(options["corpus"]))
    with path.open("rb") as file, project_for_import(options["project"]) as project:
        return import_corpus(
            project=project,
            file=File(file),
            text_column=options["text"],
            label_column=options["label"],
        )

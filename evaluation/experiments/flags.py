"""The command-line flags that `train` and `compare` share."""

from argparse import ArgumentParser
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from django.core.files import File

from evaluation.corpora import import_corpus
from evaluation.errors import Refused
from evaluation.experiments.knowledge import read_knowledge
from evaluation.management.base import add_column_flags, add_json_flag, record
from evaluation.models import Corpus
from evaluation.projects import DEFAULT_PROJECT, project_named
from modeling.catalog import DEVICES, MODELS, PAPER_MODELS, PRESETS, SOURCES
from modeling.tagging.documents import Knowledge


def add_model_flags(parser: ArgumentParser, *, folds: int) -> None:
    add = parser.add_argument
    add("--models", default=",".join(PAPER_MODELS), help=f"from {', '.join(MODELS)}")
    add_column_flags(parser)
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


def model_settings(options: dict[str, Any]) -> dict[str, Any]:
    """Fields of a `Plan`. Paths become absolute, since a worker runs in another folder."""
    found = {name: options[name] for name in ("preset", "folds", "seed", "device", "transformer")}
    found["models"] = [
        name.strip().lower() for name in options["models"].split(",") if name.strip()
    ]
    if found["transformer"] and (folder := Path(found["transformer"]).expanduser()).is_dir():
        found["transformer"] = str(folder.resolve())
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


def stored_corpus(options: dict[str, Any]) -> Corpus:
    path = Path(options["corpus"])
    if options["corpus"].isdecimal() and not path.exists():
        return record(Corpus, int(options["corpus"]))
    with path.open("rb") as file:
        return import_corpus(
            project=project_named(options["project"]),
            file=File(file),
            text_column=options["text"],
            label_column=options["label"],
        )

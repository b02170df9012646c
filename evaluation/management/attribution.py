"""What `explain` does when it is given a Hugging Face classifier."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from analysis.tables import read_table
from evaluation.core.projects import DEFAULT_PROJECT
from evaluation.errors import Refused
from evaluation.management.base import StudyplatformCommand, add_column_flags, wait_for
from evaluation.management.model_flags import (
    add_split_flags,
    anchored,
    is_switched_on,
    stored_columns,
    stored_corpus,
)
from evaluation.models import ExplanationSet
from evaluation.training.attribution import start_attribution
from modeling.attribution.catalog import DEFAULT_ITEMS, METHODS, AttributionSettings, comma_list
from modeling.catalog import DEVICES
from modeling.splits import check_drawable

_OWN = {"corpus", "methods", "label_names", "text", "label", "split", "group", "device", "project"}
_FOR_TRAINED_MODELS = {"ksat", "wording", "controls"}


def add_arguments(parser: ArgumentParser) -> None:
    group: Any = parser.add_argument_group(
        "Any Hugging Face classifier", f"With --model, --items is {DEFAULT_ITEMS} by default."
    )
    add = group.add_argument
    add("--model", metavar="NAME", help="its name on the hub, or its folder")
    add("--corpus", metavar="FILE", help="a table of texts, or a corpus's id")
    add("--methods", default=",".join(METHODS), help=f"from {', '.join(METHODS)}; all by default")
    add("--label-names", default="", metavar="A,B", help="for raters, in the model's order")
    add_column_flags(group)
    add_split_flags(group)
    add("--device", choices=DEVICES, default="auto")
    add("--project", default=DEFAULT_PROJECT, metavar="NAME")


def is_asked(command: StudyplatformCommand, options: dict[str, Any]) -> bool:
    return is_switched_on(command, options, "model", needed_by=_OWN, excludes=_FOR_TRAINED_MODELS)


def explain(options: dict[str, Any]) -> ExplanationSet:
    if options["corpus"] is None or options["training"] is not None:
        raise Refused("Give the texts that --model should explain with --corpus FILE.")
    settings = AttributionSettings(
        model=anchored(options["model"]),
        methods=comma_list(options["methods"].lower().replace("_", "-")),
        mistakes=float(options["mistakes"]),
        label_names=comma_list(options["label_names"]),
        **{name: options[name] for name in ("items", "seed", "device")},
    )
    corpus = stored_corpus(options | {"label": _label_column(options)})
    columns = stored_columns(corpus, options, check_drawable)
    run = start_attribution(corpus=corpus, settings=settings, **columns)
    wait_for(run.job)
    return ExplanationSet.objects.get(attribution_run=run)


def _label_column(options: dict[str, Any]) -> str:
    """The model gives the labels, so the file needs none unless a column was named."""
    if options["label"] == "label" and Path(options["corpus"]).is_file():
        return "label" * read_table(options["corpus"], expect=(options["text"],)).has("label")
    return options["label"]

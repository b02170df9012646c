"""What `train` and `compare` do when they are given a scheme, and `explain` a KSAT run."""

from argparse import ArgumentParser
from dataclasses import asdict, fields
from typing import Any

from evaluation.errors import Refused
from evaluation.jobs.child import TorchProcess
from evaluation.management.base import StudyplatformCommand, progress_bar, record, wait_for
from evaluation.management.model_flags import (
    anchored,
    given_flags,
    is_switched_on,
    stored_columns,
    stored_corpus,
    unstored_corpus,
)
from evaluation.models import ExplanationSet, Training
from evaluation.models.ksat import KsatRun
from evaluation.training.explanations import check_draw
from evaluation.training.ksat.explanations import (
    attn_trainings,
    build_with_attn,
    check_finished,
    start_attn,
)
from evaluation.training.ksat.runs import start_run
from modeling.ksat.scheme import SHIPPED, load_scheme
from modeling.ksat.settings import ANNOTATORS, ANY_ENCODER, QUICK_MODELS, TITLES, Settings
from modeling.ksat.splits import plan_splits
from modeling.ksat.table import table_lines

_OWN = {"annotator", "encoder", "fine_tune", "tuning_epochs", "epsilon", "bias_weight"}
_SETTINGS = {field.name for field in fields(Settings)}
_FOR_OTHER_MODELS = {
    *("preset", "knowledge", "knowledge_file", "word_vectors", "concept_vectors", "transformer"),
    *("levels", "repeats", "sizes", "grid", "workers", "out", "store"),
}


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument_group(
        "KSAT",
        f"With a scheme, --models takes {', '.join(TITLES)} and {ANY_ENCODER}NAME "
        f"(by default {','.join(QUICK_MODELS)}).",
    ).add_argument
    add("--scheme", metavar="FILE", help=f"a TOML file, or one of: {', '.join(SHIPPED)}")
    add("--annotator", choices=ANNOTATORS, default=Settings.annotator, help="what finds concepts")
    add("--encoder", default="", metavar="NAME", help="for sentences: a name or folder")
    add("--fine-tune", action="store_true", help="tune the encoder on each training split first")
    add("--tuning-epochs", type=int, default=Settings.tuning_epochs, metavar="N")
    add("--epsilon", type=float, default=Settings.epsilon, help="of Eq. 2")
    add("--bias-weight", type=float, default=Settings.bias_weight, help="of the KG bias's penalty")


def is_asked(command: StudyplatformCommand, options: dict[str, Any]) -> bool:
    return is_switched_on(command, options, "scheme", needed_by=_OWN, excludes=_FOR_OTHER_MODELS)


def train(command: StudyplatformCommand, options: dict[str, Any]) -> None:
    scheme, settings = load_scheme(options["scheme"]), _settings(command, options)
    corpus = stored_corpus(options)
    columns = stored_columns(corpus, options)
    run = start_run(corpus=corpus, scheme=scheme, settings=settings, **columns)
    wait_for(run.job)
    run.refresh_from_db()
    assert run.result
    lines = [f"KSAT run {run.pk}, on corpus {corpus.pk}:", *table_lines(run.result)]
    if scheme.sensitive:
        lines.append("The scheme is sensitive, so the corpus is now marked as sensitive too.")
    lines.append(f"Next: studyplatform explain --ksat {run.pk}")
    found = {"ksat": run.pk, "corpus": corpus.pk, "folder": run.folder, **run.result}
    command.show(found, "\n".join(lines))


def compare(command: StudyplatformCommand, options: dict[str, Any]) -> None:
    scheme, settings = load_scheme(options["scheme"]), _settings(command, options)
    frame, _ = unstored_corpus(options)
    plan_splits(frame, scheme, settings)  # refuses before torch has loaded
    with TorchProcess() as child, progress_bar() as progress:
        result = child.call(
            "ksat",
            progress=progress,
            corpus=frame.to_dict("list"),
            scheme=scheme.source,
            settings=asdict(settings),
        )
    command.show(result, "\n".join(table_lines(result)))


def explain(options: dict[str, Any]) -> ExplanationSet:
    """Without a training's id, ATTN comes from the newest that fits, or is trained now."""
    if options["controls"]:
        raise Refused("--controls does not go with --ksat.")
    run = record(KsatRun, options["ksat"])
    training = None if options["training"] is None else record(Training, options["training"])
    if not training and not attn_trainings(run).exists():
        check_finished(run)
        check_draw(options["items"], options["seed"])  # refuses before the long work
        wait_for(start_attn(run=run).job)
    return build_with_attn(
        run=run,
        training=training,
        **{name: options[name] for name in ("items", "fallback", "mistakes", "seed")},
    )


def _settings(command: StudyplatformCommand, options: dict[str, Any]) -> Settings:
    values = {name: options[name] for name in (_SETTINGS & options.keys()) - {"models"}}
    values["encoder"] = anchored(values["encoder"])
    if "models" in given_flags(command, options):
        names = filter(None, map(str.strip, options["models"].split(",")))
        values["models"] = [
            ANY_ENCODER + anchored(name.removeprefix(ANY_ENCODER))
            if name.startswith(ANY_ENCODER)
            else name.lower()
            for name in names
        ]
    return Settings(**values)

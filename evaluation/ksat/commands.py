"""What `train` and `compare` do when they are given a scheme, and `explain` a KSAT run."""

from argparse import ArgumentParser
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

from analysis.corpus import read_corpus
from analysis.tables import Table, read_table
from evaluation.corpora import uploaded_table
from evaluation.corpus_frames import own_split, with_columns
from evaluation.errors import Refused
from evaluation.experiments.flags import stored_corpus
from evaluation.explanations import check_draw
from evaluation.jobs.child import TorchProcess
from evaluation.ksat.explanations import attn_trainings, build_with_attn, check_finished, start_attn
from evaluation.ksat.runs import start_run
from evaluation.management.base import StudyplatformCommand, progress_bar, record, wait_for
from evaluation.models import ExplanationSet, Training
from evaluation.models.ksat import KsatRun
from modeling.ksat.scheme import SHIPPED, load_scheme
from modeling.ksat.settings import ANNOTATORS, ANY_ENCODER, QUICK_MODELS, TITLES, Settings
from modeling.ksat.splits import plan_splits
from modeling.ksat.table import table_lines

_OWN = {
    "split",
    "group",
    "annotator",
    "encoder",
    "fine_tune",
    "tuning_epochs",
    "epsilon",
    "bias_weight",
}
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
    add("--split", metavar="COL", help="of train, dev and test; with a scheme, `split` by default")
    add("--group", metavar="COL", help="make folds, keeping rows with the same value together")
    add("--annotator", choices=ANNOTATORS, default=Settings.annotator, help="what finds concepts")
    add("--encoder", default="", metavar="NAME", help="for sentences: a name or folder")
    add("--fine-tune", action="store_true", help="tune the encoder on each training split first")
    add("--tuning-epochs", type=int, default=Settings.tuning_epochs, metavar="N")
    add("--epsilon", type=float, default=Settings.epsilon, help="of Eq. 2")
    add("--bias-weight", type=float, default=Settings.bias_weight, help="of the KG bias's penalty")


def is_asked(
    command: StudyplatformCommand, options: dict[str, Any], also_alone: tuple[str, ...] = ()
) -> bool:
    """Also refuses a flag that would be ignored. `also_alone` names those that need no scheme."""
    asked = options["scheme"] is not None
    ignored = _FOR_OTHER_MODELS if asked else _OWN.difference(also_alone)
    if stray := sorted(_given(command, options) & ignored):
        flag = f"--{stray[0].replace('_', '-')}"
        raise Refused(f"{flag} does not go with --scheme." if asked else f"{flag} needs --scheme.")
    return asked


def train(command: StudyplatformCommand, options: dict[str, Any]) -> None:
    scheme, settings = load_scheme(options["scheme"]), _settings(command, options)
    corpus = stored_corpus(options)
    columns = _columns(uploaded_table(corpus), options)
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
    frame = read_corpus(options["corpus"], text=options["text"], label=options["label"])
    table = read_table(options["corpus"], expect=(options["text"], options["label"]))
    frame = with_columns(frame, table, **_columns(table, options))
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


def _given(command: StudyplatformCommand, options: dict[str, Any]) -> set[str]:
    parser = command.create_parser("", "")
    return {name for name, value in options.items() if value != parser.get_default(name)}


def _settings(command: StudyplatformCommand, options: dict[str, Any]) -> Settings:
    values = {name: options[name] for name in (_SETTINGS & options.keys()) - {"models"}}
    values["encoder"] = _anchored(values["encoder"])
    if "models" in _given(command, options):
        names = filter(None, map(str.strip, options["models"].split(",")))
        values["models"] = [
            ANY_ENCODER + _anchored(name.removeprefix(ANY_ENCODER))
            if name.startswith(ANY_ENCODER)
            else name.lower()
            for name in names
        ]
    return Settings(**values)


def _anchored(encoder: str) -> str:
    """A folder's path becomes absolute, since a worker runs in another one."""
    folder = Path(encoder).expanduser()
    return str(folder.resolve()) if encoder and folder.is_dir() else encoder


def _columns(table: Table, options: dict[str, Any]) -> dict[str, str]:
    split, group = options["split"], options["group"] or ""
    if split is None:
        split = "" if group else own_split(table)
    return {"split": split, "group": group}

from argparse import ArgumentParser, ArgumentTypeError
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from joblib import cpu_count

from evaluation.corpora.frames import corpus_columns
from evaluation.errors import Refused
from evaluation.jobs.child import TorchProcess
from evaluation.management import ksat
from evaluation.management.base import StudyplatformCommand, progress_bar, wait_for
from evaluation.management.model_flags import (
    add_model_flags,
    chosen_knowledge,
    model_settings,
    stored_columns,
    stored_corpus,
    unstored_corpus,
)
from evaluation.training.crossfit import check_seed
from evaluation.training.experiments.exports import exports
from evaluation.training.experiments.services import (
    experiment_summary,
    start_experiment,
    stop_experiment,
)
from modeling.comparison.plan import PAPER_GRID, Plan, at_levels
from modeling.comparison.tables import Summary, Table, tables


class Command(StudyplatformCommand):
    help = "Cross-validate models against each other and TF-IDF, and print the paper's tables."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("corpus", help="a CSV, TSV, JSON Lines or xlsx file")
        add_model_flags(parser, folds=10)
        add("--levels", type=_whole_numbers, default=[1], help="1, 2 or 1,2")
        add("--max-folds", type=int, metavar="K", help="run only the first K of each repeat")
        add("--repeats", type=int, default=1)
        add("--sizes", type=_whole_numbers, default=[], metavar="N,N", help="for a learning curve")
        add(
            "--grid",
            type=_grid_axis,
            nargs="*",
            metavar="NAME=A,B",
            help=f"search {', '.join(PAPER_GRID)}; alone, the paper's 84 settings",
        )
        add("--workers", type=int, default=cpu_count(), metavar="N", help="one a core by default")
        add("--out", type=Path, metavar="FOLDER", help="write tables and figures, and resume there")
        add("--store", action="store_true", help="run it on the job queue, as an experiment")
        ksat.add_arguments(parser)

    def execute(self, *args: Any, **options: Any) -> Any:
        self.uses_database = options["store"]
        return super().execute(*args, **options)

    def handle(self, out: Path | None, **options: Any) -> None:
        if ksat.is_asked(self, options | {"out": out}):
            return ksat.compare(self, options)
        settings = model_settings(options)
        asked = settings.pop("models")
        plan = Plan(
            models=at_levels(asked, options["levels"]),
            grid={} if options["grid"] is None else dict(options["grid"]) or PAPER_GRID,
            **settings,
            **{name: options[name] for name in ("max_folds", "repeats", "sizes")},
        )
        check_seed(plan.seed)
        if options["workers"] < 1:
            raise Refused("--workers must be at least 1.")
        if out:
            out.mkdir(parents=True, exist_ok=True)
        summary = _on_queue(plan, options) if options["store"] else _here(plan, out, options)
        if out:
            for name, content in exports(summary).items():
                (out / name).write_bytes(content())
        text = "\n\n".join(map(_as_text, tables(summary)))
        if set(options["levels"]) == {2}:  # `models` is keyed as --models was written
            names = dict(zip(at_levels(asked, [2]), asked, strict=True))
            summary["models"] = {names[name]: found for name, found in summary["models"].items()}
        del summary["concept_attention"]  # thousands of numbers, which results.json has
        self.show(summary, text)


def _here(plan: Plan, out: Path | None, options: dict[str, Any]) -> Summary:
    corpus, columns = unstored_corpus(options)
    knowledge = chosen_knowledge(options, corpus["text"])
    with TorchProcess() as child, progress_bar() as progress:
        return child.call(
            "cross_validate",
            progress=progress,
            corpus=corpus.to_dict("list"),
            plan=asdict(plan) | columns,
            knowledge=asdict(knowledge),
            folder=out and str(out),
            workers=options["workers"],
        )


def _on_queue(plan: Plan, options: dict[str, Any]) -> Summary:
    corpus = stored_corpus(options)
    knowledge = chosen_knowledge(options, corpus_columns(corpus)["text"])
    columns = stored_columns(corpus, options)
    plan = replace(plan, split=columns["split"], group=columns["group"])
    experiment = start_experiment(corpus=corpus, plan=plan, knowledge=knowledge)
    try:
        experiment.refresh_from_db()
        wait_for(experiment.job)
        for job in experiment.jobs:
            wait_for(job)
    except KeyboardInterrupt:
        stop_experiment(experiment=experiment)
        raise
    experiment.refresh_from_db()
    return experiment_summary(experiment) | {"experiment": experiment.pk}


def _whole_numbers(text: str) -> list[int]:
    try:
        return [int(part) for part in text.split(",")]
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is not whole numbers parted by commas") from None


def _grid_axis(text: str) -> tuple[str, list[float]]:
    name, _, values = text.partition("=")
    try:
        return name, [float(value) for value in values.split(",")]
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is not of the form gru_size=25,50") from None


def _as_text(table: Table) -> str:
    rows = [table.header, *table.rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    return "\n".join([table.caption, *lines, *table.notes])

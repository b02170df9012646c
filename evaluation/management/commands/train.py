from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.files import File

from evaluation.corpora import import_corpus
from evaluation.management.base import (
    StudyplatformCommand,
    add_column_flags,
    add_json_flag,
    record,
    wait_for,
)
from evaluation.models import Corpus
from evaluation.projects import DEFAULT_PROJECT, project_named
from evaluation.training import DEFAULT_FOLDS, collapse_warnings, start_training
from modeling.catalog import PRESETS


class Command(StudyplatformCommand):
    help = "Import a corpus, tag it with concepts, and cross-fit ATTN and KW-ATTN on it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("corpus", help="a CSV, TSV, JSON Lines or xlsx file, or a corpus's id")
        add_column_flags(parser)
        parser.add_argument("--preset", choices=PRESETS, default="best")
        parser.add_argument("--folds", type=int, default=DEFAULT_FOLDS)
        parser.add_argument("--seed", type=int, default=0)
        parser.add_argument("--project", default=DEFAULT_PROJECT, metavar="NAME")
        add_json_flag(parser)

    def handle(self, **options: Any) -> None:
        training = start_training(
            corpus=self._corpus(options),
            preset=options["preset"],
            folds=options["folds"],
            seed=options["seed"],
        )
        wait_for(training.job)
        models, warnings = list(training.trained.all()), collapse_warnings(training)
        self.show(
            {
                "training": training.pk,
                "corpus": training.corpus.pk,
                "documents": training.corpus.size,
                "models": {m.name: {"macro_f1": m.macro_f1, "folds": m.scores} for m in models},
                "warnings": warnings,
            },
            "\n".join(
                [
                    f"Training {training.pk}, on {training.corpus.size:,} documents:",
                    *(f"  {model!s:10} macro-F1 {model.macro_f1:.3f}" for model in models),
                    *(f"Warning: {warning}" for warning in warnings),
                    f"Next: studyplatform explain {training.pk}",
                ]
            ),
        )

    def _corpus(self, options: dict[str, Any]) -> Corpus:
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

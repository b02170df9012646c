from argparse import ArgumentParser
from typing import Any

from evaluation.corpora.frames import corpus_columns
from evaluation.management import ksat
from evaluation.management.base import StudyplatformCommand, wait_for
from evaluation.management.model_flags import (
    add_model_flags,
    chosen_knowledge,
    model_settings,
    stored_columns,
    stored_corpus,
)
from evaluation.training.crossfit import DEFAULT_FOLDS, start_training


class Command(StudyplatformCommand):
    help = (
        "Import a corpus, tag it with concepts, and cross-fit models: ATTN and KW-ATTN by default."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("corpus", help="a CSV, TSV, JSON Lines or xlsx file, or a corpus's id")
        add_model_flags(parser, folds=DEFAULT_FOLDS)
        ksat.add_arguments(parser)

    def handle(self, **options: Any) -> None:
        if ksat.is_asked(self, options):
            return ksat.train(self, options)
        settings, corpus = model_settings(options), stored_corpus(options)
        knowledge = chosen_knowledge(options, corpus_columns(corpus)["text"])
        settings |= stored_columns(corpus, options)
        training = start_training(corpus=corpus, knowledge=knowledge, **settings)
        wait_for(training.job)
        models, warnings = list(training.trained.all()), training.collapse_warnings
        self.show(
            {
                "training": training.pk,
                "corpus": training.corpus.pk,
                "documents": training.corpus.size,
                "split": training.split_column,
                "group": training.group_column,
                "models": {m.name: {"macro_f1": m.macro_f1, "folds": m.scores} for m in models},
                "warnings": warnings,
            },
            "\n".join(
                [
                    f"Training {training.pk}, on {training.corpus.size:,} documents, "
                    f"{training.splits_title}:",
                    *(f"  {model!s:18} macro-F1 {model.macro_f1:.3f}" for model in models),
                    *(f"Warning: {warning}" for warning in warnings),
                    f"Next: studyplatform explain {training.pk}",
                ]
            ),
        )

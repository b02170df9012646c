from argparse import ArgumentParser
from typing import Any

from analysis.corpus import read_corpus
from evaluation.jobs.child import TorchProcess
from evaluation.management.base import (
    StudyplatformCommand,
    add_column_flags,
    add_json_flag,
    progress_bar,
)
from evaluation.training import PAPER_MODELS, check_seed
from modeling.catalog import MODELS, PRESETS, look_up


class Command(StudyplatformCommand):
    help = "Cross-validate models on a corpus. Nothing is stored."
    uses_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("corpus", help="a CSV, TSV, JSON Lines or xlsx file")
        parser.add_argument(
            "--models", default=",".join(PAPER_MODELS), help=f"from {', '.join(MODELS)}"
        )
        add_column_flags(parser)
        parser.add_argument("--preset", choices=PRESETS, default="best")
        parser.add_argument("--levels", type=int, default=1)
        parser.add_argument("--folds", type=int, default=10)
        parser.add_argument("--max-folds", type=int, metavar="K", help="run only the first K")
        parser.add_argument("--repeats", type=int, default=1)
        parser.add_argument("--seed", type=int, default=0)
        add_json_flag(parser)

    def handle(self, **options: Any) -> None:
        models = [name.strip().lower() for name in options["models"].split(",") if name.strip()]
        for name in models:
            look_up(MODELS, name, "model")
        check_seed(options["seed"])
        corpus = read_corpus(options["corpus"], text=options["text"], label=options["label"])
        passed_on = ("preset", "levels", "folds", "max_folds", "repeats", "seed")
        with TorchProcess() as child, progress_bar() as progress:
            result = child.call(
                "cross_validate",
                progress=progress,
                corpus=corpus.to_dict("list"),
                models=models,
                **{name: options[name] for name in passed_on},
            )
        lines = [f"{result['documents']:,} documents in {result['classes']} classes"] + [
            f"  {name:16} macro-F1 {scores['macro_f1']:.3f}  (folds: {len(scores['folds'])})"
            for name, scores in result["models"].items()
        ]
        self.show(result, "\n".join(lines))

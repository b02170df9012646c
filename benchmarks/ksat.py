"""KSAT's Table 1 and ablations on a corpus, and its annotation against people's aspect labels."""

import argparse
import json
import sys
import time
from collections.abc import Sequence
from itertools import compress
from statistics import fmean
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import f1_score, precision_recall_fscore_support, roc_auc_score
from tqdm import tqdm

from analysis.corpus import read_corpus
from analysis.errors import InputError
from analysis.tables import read_table
from modeling.errors import ModelingError
from modeling.ksat.comparison import compare
from modeling.ksat.readings import Reading, follows_tree, tree_is_reason
from modeling.ksat.scheme import Scheme, load_scheme
from modeling.ksat.settings import ANNOTATORS, ENCODERS, TITLES, Settings
from modeling.ksat.table import table_lines

# CEBaB's column and value for each concept of the restaurant scheme.
ASPECTS = {
    "Bad food": ("food", "Negative"),
    "Good food": ("food", "Positive"),
    "Bad service": ("service", "Negative"),
    "Good service": ("service", "Positive"),
}
_SHARES = ("concept_f1", "opposites_together", "follows_tree", "tree_is_reason")
_JUDGED = ["Positive", "Negative", "unknown"]


def annotation_scores(
    scheme: Scheme, table: pd.DataFrame, readings: list[dict[str, Any]]
) -> dict[str, dict[str, float]]:
    """On tested reviews whose aspect has a majority label."""
    scores = {}
    read = [Reading(**each["reading"]) for each in readings]
    for number, concept in enumerate(scheme.concepts):
        column, value = ASPECTS.get(concept.name, ("", ""))
        if column not in table or not readings:
            continue
        labels = table[column].to_numpy()[[each["row"] for each in readings]]
        judged = np.isin(labels, _JUDGED)
        truth = labels[judged] == value
        found = np.array([each.present[number] for each in read])[judged]
        peaks = np.array([max(row[number] for row in each.cosines) for each in read])[judged]
        precision, recall, f1, _ = precision_recall_fscore_support(
            truth, found, average="binary", zero_division=0
        )
        scores[concept.name] = {
            "reviews": len(truth),
            "precision": precision,
            "recall": recall,
            "f1": f1,
            "f1_always_present": f1_score(truth, np.ones_like(truth)),
            "auc": roc_auc_score(truth, peaks),
        }
    return scores


def opposites_together(scheme: Scheme, readings: list[Reading]) -> float | None:
    """The share of all tested reviews in which both concepts of some aspect were found."""
    aspects = [ASPECTS.get(concept.name, (None,))[0] for concept in scheme.concepts]
    found = [list(filter(None, compress(aspects, each.present))) for each in readings]
    return _mean([len(set(each)) < len(each) for each in found]) if any(aspects) else None


def _mean(values: Sequence[float]) -> float | None:
    return fmean(values) if values else None


def with_fewer_train_rows(corpus: pd.DataFrame, count: int) -> pd.DataFrame:
    """A random sample of the training rows, and all the others."""
    train = corpus[corpus["split"] == "train"] if "split" in corpus else corpus[:0]
    if not 0 < count <= len(train):
        raise InputError(
            f"{len(train):,} rows have the split `train`, so {count:,} cannot be kept."
        )
    return corpus.drop(train.sample(frac=1, random_state=0).index[count:])


def with_development_as_test(corpus: pd.DataFrame) -> pd.DataFrame:
    """The test rows are left out. Training then stops on a part of its own rows."""
    if "split" not in corpus:
        raise InputError("--development needs a corpus with a `split` column.")
    return corpus[corpus["split"] != "test"].replace({"split": {"dev": "test"}})


def measure(options: argparse.Namespace) -> dict[str, Any]:
    scheme, table = load_scheme(options.scheme), read_table(options.corpus)
    # The model gets these columns only, and never an aspect.
    corpus = read_corpus(options.corpus, text=options.text, label=options.label)
    if table.has("split"):
        corpus["split"] = table.frame[table.column("split")].to_numpy()
    if options.group:
        corpus["group"] = table.frame[table.column(options.group)].to_numpy()
    if options.development:
        corpus = with_development_as_test(corpus)
    if options.train_rows is not None:
        corpus = with_fewer_train_rows(corpus, options.train_rows)
    settings = Settings(
        models=options.models.split(","),
        encoder=options.encoder,
        annotator=options.annotator,
        fine_tune=options.fine_tune,
        tuning_epochs=options.tuning_epochs,
        max_folds=options.max_folds,
    )
    started, cpu_started = time.perf_counter(), time.process_time()
    with tqdm(total=1, bar_format="{percentage:3.0f}% {desc}", mininterval=10, miniters=0) as bar:

        def progress(fraction: float, message: str) -> None:
            bar.set_description_str(message, refresh=False)
            bar.update(max(0, fraction - bar.n))

        rows = corpus.reset_index(drop=True)
        result = compare(rows, scheme, settings, with_readings=True, progress=progress)
    readings = result.pop("readings")
    read = [Reading(**each["reading"]) for each in readings]
    aspects = annotation_scores(scheme, table.frame.iloc[corpus.index], readings)
    return result | {
        "accuracy": result["models"].get("ksat", {}).get("accuracy"),
        "aspects": aspects,
        "concept_f1": _mean([each["f1"] for each in aspects.values()]),
        "opposites_together": opposites_together(scheme, read),
        "follows_tree": _mean([follows_tree(each, scheme) for each in read]),
        "tree_is_reason": _mean([tree_is_reason(each, scheme) for each in read]),
        "seconds": round(time.perf_counter() - started),
        "cpu_seconds": round(time.process_time() - cpu_started),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", help="its `split` column is used, or else five folds")
    parser.add_argument("--scheme", default="restaurants")
    parser.add_argument("--text", default="text")
    parser.add_argument("--label", default="label")
    parser.add_argument("--group", help="a column whose equal values stay in one fold")
    parser.add_argument(
        "--models",
        default=",".join(name for name in TITLES if name not in ENCODERS),
        help="all by default, but for roberta and xlnet, which are slow without a GPU",
    )
    parser.add_argument("--encoder", default="")
    parser.add_argument("--annotator", choices=ANNOTATORS, default=Settings.annotator)
    parser.add_argument(
        "--development", action="store_true", help="score the `dev` split, to choose settings"
    )
    parser.add_argument("--fine-tune", action="store_true", help="the encoder of every model")
    parser.add_argument("--tuning-epochs", type=int, default=1)
    parser.add_argument("--max-folds", type=int)
    parser.add_argument("--train-rows", type=int, help="keep this many of the `train` split")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    try:
        result = measure(options)
    except (InputError, ModelingError) as error:
        sys.exit(str(error))
    aspects = [pd.DataFrame(result["aspects"]).T.round(3).to_string()] if result["aspects"] else []
    shares = [f"{name}: {result[name]:.3f}" for name in _SHARES if result[name] is not None]
    lines = table_lines(result) + aspects + shares
    print(json.dumps(result, indent=2) if options.json else "\n".join(lines))


if __name__ == "__main__":
    main()

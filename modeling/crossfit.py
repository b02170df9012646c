"""Cross-fitting: every document is read by models that were not trained on it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from modeling.experiment import run_folds
from modeling.progress import Progress, silent
from modeling.readings import Reading
from modeling.splits import make_splits


@dataclass(frozen=True)
class CrossFit:
    readings: list[Reading]  # per corpus row, from the fold that held it out
    folds: list[int]  # that fold, per row, counted from 0
    scores: list[float]  # macro-F1 per fold


def cross_fit(
    corpus: pd.DataFrame,
    *,
    models: Sequence[str] = ("attn", "kw-attn"),
    preset: str = "best",
    folds: int = 5,
    seed: int = 0,
    device: str = "auto",
    folder: Path,
    progress: Progress | None = None,
) -> dict[str, CrossFit]:
    """Tag, train and read `corpus`. Each fold's model is saved in `folder/<model>/fold-<k>/`."""
    splits = make_splits(corpus, folds=folds, seed=seed)
    readings: dict[str, dict[int, Reading]] = {model: {} for model in models}
    scores: dict[str, list[float]] = {model: [] for model in models}
    for result in run_folds(
        corpus,
        splits,
        models=models,
        preset=preset,
        seed=seed,
        device=device,
        progress=progress or silent,
    ):
        model = result.classifier.model
        result.classifier.save(Path(folder) / model / f"fold-{result.fold}")
        readings[model].update(zip(splits[result.fold].test.tolist(), result.readings, strict=True))
        scores[model].append(result.macro_f1)

    rows = range(len(corpus))
    fold_of = {row: fold for fold, split in enumerate(splits) for row in split.test.tolist()}
    return {
        model: CrossFit(
            [by_row[row] for row in rows], [fold_of[row] for row in rows], scores[model]
        )
        for model, by_row in readings.items()
    }

"""Repeated cross-validation of several models on the same splits."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

import pandas as pd

from modeling.errors import ModelingError
from modeling.experiment import run_folds
from modeling.progress import Progress, silent
from modeling.splits import make_splits


def compare(
    corpus: pd.DataFrame,
    *,
    models: Sequence[str],
    preset: str = "best",
    levels: int = 1,
    folds: int = 10,
    max_folds: int | None = None,
    repeats: int = 1,
    seed: int = 0,
    device: str = "auto",
    progress: Progress | None = None,
) -> dict[str, Any]:
    """Each model's macro-F1 per fold, and its mean. `max_folds` limits each repeat."""
    if levels != 1:
        raise ModelingError(f"Only one-level models exist, so levels must be 1, not {levels}.")
    if repeats < 1:
        raise ModelingError(f"The number of repeats must be at least 1, not {repeats}.")
    if max_folds is not None and max_folds < 1:
        raise ModelingError(f"The most folds to run must be at least 1, not {max_folds}.")
    splits = [
        split
        for repeat in range(repeats)
        for split in make_splits(corpus, folds=folds, seed=seed + repeat)[:max_folds]
    ]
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
        scores[result.classifier.model].append(result.macro_f1)
    return {
        "documents": len(corpus),
        "classes": int(corpus["label"].nunique()),
        "models": {
            model: {"macro_f1": fmean(per_fold), "folds": per_fold}
            for model, per_fold in scores.items()
        },
    }

"""Stratified training, development and test splits that keep duplicates together."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from modeling.errors import ModelingError
from modeling.text import duplicate_key

_DEVELOPMENT_SHARE = 0.1
_FEWEST_PER_CLASS = 4  # with two folds: two to test, one to train and one to stop on


@dataclass(frozen=True)
class Split:
    """Row positions."""

    train: np.ndarray
    development: np.ndarray
    test: np.ndarray


def check_corpus(corpus: pd.DataFrame) -> None:
    """Refuse a frame that is not texts with at least two labels."""
    for column in ("text", "label"):
        if column not in corpus:
            raise ModelingError(f"The corpus needs a column named {column!r}.")
        for row, value in enumerate(corpus[column].tolist(), start=1):
            if not isinstance(value, str) or not value.strip():
                raise ModelingError(
                    f"The {column} of document {row} is {value!r}. Every text and label must be "
                    "a string that is not blank: fill it in, convert it or remove the row."
                )
    labels = corpus["label"].unique()
    if len(labels) < 2:
        found = f"only the label {labels[0]!r}" if len(labels) else "no documents"
        raise ModelingError(f"The corpus has {found}. Training needs at least two labels.")


def make_splits(corpus: pd.DataFrame, *, folds: int, seed: int) -> list[Split]:
    """One split per fold. Every row is tested once, and a tenth of all rows is for development."""
    check_corpus(corpus)
    if folds < 2:
        raise ModelingError(f"Cross-validation needs at least 2 folds, not {folds}.")
    if not 0 <= seed < 2**63:
        raise ModelingError(f"The seed must be from 0 to {2**63 - 1}, not {seed}.")
    group_of_row, _ = pd.factorize(corpus["text"].map(duplicate_key))
    _, first_rows = np.unique(group_of_row, return_index=True)
    group_labels = corpus["label"].to_numpy()[first_rows]
    random = np.random.default_rng(seed)
    classes = {
        label: random.permutation(np.flatnonzero(group_labels == label))
        for label in sorted(corpus["label"].unique())
    }
    _check_class_sizes(classes, folds)

    fold_of_group = np.empty(len(first_rows), dtype=int)
    fold_of_group[np.concatenate(list(classes.values()))] = np.arange(len(first_rows)) % folds
    splits = []
    for fold in range(folds):
        for_development = np.zeros(len(first_rows), dtype=bool)
        for groups in classes.values():
            count = max(1, round(_DEVELOPMENT_SHARE * len(groups)))
            untested = groups[fold_of_group[groups] != fold]
            for_development[random.choice(untested, count, replace=False)] = True
        test, development = fold_of_group[group_of_row] == fold, for_development[group_of_row]
        splits.append(Split(*map(np.flatnonzero, (~test & ~development, development, test))))
    return splits


def thinned(split: Split, labels: Sequence[str], share: float, seed: int) -> Split:
    """With that share of each label's training and development rows, and at least one.

    With the same seed, a smaller share's rows are among a larger one's.
    """
    random = np.random.default_rng(seed)

    def thin(rows: np.ndarray) -> np.ndarray:
        shuffled = pd.Series(random.permutation(rows))
        groups = shuffled.groupby(np.array([labels[row] for row in shuffled], dtype=object))
        quota = (groups.transform("size") * share).round().clip(lower=1)
        return np.sort(shuffled[groups.cumcount() < quota].to_numpy())

    return Split(thin(split.train), thin(split.development), split.test)


def _check_class_sizes(classes: dict[str, np.ndarray], folds: int) -> None:
    needed = max(folds, _FEWEST_PER_CLASS)
    small = [f"{label!r} has {len(rows)}" for label, rows in classes.items() if len(rows) < needed]
    if small:
        listed = ", ".join(small[:5]) + (f", and {len(small) - 5} more" if len(small) > 5 else "")
        raise ModelingError(
            f"{folds} folds need at least {needed} distinct documents of every label, but "
            f"{listed}. Add documents, merge or remove these labels, or use fewer folds."
        )

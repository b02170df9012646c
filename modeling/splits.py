"""Stratified training, development and test splits that keep duplicates and groups together."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from modeling.errors import ModelingError
from modeling.text import duplicate_key

_DEVELOPMENT_SHARE = 0.1
_FEWEST_PER_CLASS = 4  # with two folds: two to test, one to train and one to stop on
_USUAL_FOLDS = 5
_FEWEST_GROUPS_TO_DRAW = 10
_UNITS_PER_DEVELOPMENT_UNIT = 8
_PARTS = {
    "train": ("train", "training"),
    "development": ("dev", "development", "val", "valid", "validation"),
    "test": ("test", "testing"),
}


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


def splits_of(corpus: pd.DataFrame, *, folds: int, seed: int) -> list[Split]:
    """Honours the frame's `split` and `group` columns, where it has them."""
    _check_request(corpus, folds, seed)
    if "split" in corpus:
        return [_own_split(corpus, seed)]
    return _grouped_folds(corpus, folds, seed)


def check_splittable(corpus: pd.DataFrame) -> None:
    """Refuse `split` and `group` columns under which some label could never be learned."""
    for split in splits_of(corpus, folds=_USUAL_FOLDS, seed=0):
        unseen = set(corpus["label"].iloc[split.test]) - set(corpus["label"].iloc[split.train])
        if unseen and "split" not in corpus:
            raise ModelingError(f"One fold would have no {min(unseen)!r} documents to train on.")


def make_splits(corpus: pd.DataFrame, *, folds: int, seed: int) -> list[Split]:
    """One split per fold. Every row is tested once, and a tenth of all rows is for development."""
    _check_request(corpus, folds, seed)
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


def held_out_rows(corpus: pd.DataFrame) -> np.ndarray:
    """The rows that a model trained elsewhere may be shown: the test split's, if there is one."""
    if "split" not in corpus:
        return np.arange(len(corpus))
    if not len(rows := np.flatnonzero(_parts_of(corpus) == "test")):
        raise ModelingError("The split has no test documents. Choose another column, or none.")
    return rows


def check_drawable(corpus: pd.DataFrame) -> None:
    """Refuse `split` and `group` columns that leave a model trained elsewhere too few items."""
    rows = corpus.iloc[held_out_rows(corpus)]
    if (count := len(one_of_each_group(rows))) < min(len(rows), _FEWEST_GROUPS_TO_DRAW):
        raise ModelingError(f"With one item from each group, there would be only {count}.")


def one_of_each_group(rows: pd.DataFrame) -> pd.DataFrame:
    """The first row of each group, and every row that has no group."""
    return rows[~rows["group"].duplicated() | (rows["group"] == "")] if "group" in rows else rows


def _parts_of(corpus: pd.DataFrame) -> pd.Series:
    part_of = {word: part for part, words in _PARTS.items() for word in words}
    parts = corpus["split"].astype(str).str.strip().str.lower().map(part_of)
    if parts.isna().any():
        raise ModelingError(
            f"The split of document {parts.isna().argmax() + 1} is not train, dev or test. "
            "Correct it, or choose another column, or none."
        )
    return parts


def _own_split(corpus: pd.DataFrame, seed: int) -> Split:
    parts = _parts_of(corpus)
    train, development, test = (np.flatnonzero(parts == part) for part in _PARTS)
    if corpus["label"].iloc[train].nunique() < 2 or not len(test):
        raise ModelingError(
            "The split needs test documents, and train ones of at least two labels."
        )
    if "group" in corpus:
        groups = corpus["group"].to_numpy()
        if shared := set(groups[test]) & set(groups[parts != "test"]) - {""}:
            raise ModelingError(
                f"{len(shared):,} of the groups lie both in and outside the test split. "
                "Correct the split, or use only the groups."
            )
    if not len(development):
        held = _grouped_folds(corpus.iloc[train], 2, seed)[0].development
        train, development = np.delete(train, held), train[held]
    return Split(train, development, test)


def _grouped_folds(corpus: pd.DataFrame, folds: int, seed: int) -> list[Split]:
    if "group" not in corpus:
        return make_splits(corpus, folds=folds, seed=seed)
    # Rows belong together through their group, or through a text that two groups share.
    texts, _ = pd.factorize(corpus["text"].map(duplicate_key))
    groups, _ = pd.factorize(corpus["group"].replace("", None))
    edges = (texts[groups >= 0], len(corpus) + groups[groups >= 0])
    graph = coo_array((np.ones(len(edges[0])), edges), shape=(2 * len(corpus),) * 2)
    units = connected_components(graph, directed=False)[1][texts]
    random = np.random.default_rng(seed)
    # Units are dealt out in order of their commonest label, which roughly stratifies the folds.
    counts = pd.crosstab(units, corpus["label"].to_numpy())
    shuffled = counts.iloc[random.permutation(len(counts))]
    dealt = shuffled.idxmax(axis=1).sort_values(kind="stable").index.to_numpy()
    splits = []
    for fold in range(folds):
        test = np.isin(units, dealt[fold::folds])
        rest = np.delete(dealt, slice(fold, None, folds))
        development = np.isin(units, rest[::_UNITS_PER_DEVELOPMENT_UNIT])
        split = Split(*map(np.flatnonzero, (~test & ~development, development, test)))
        if not test.any() or corpus["label"].iloc[split.train].nunique() < 2:
            raise ModelingError(
                f"{folds} folds need more groups than these {len(dealt):,}, so that each can train "
                "on two labels. Use fewer folds, or another column."
            )
        splits.append(split)
    return splits


def _check_request(corpus: pd.DataFrame, folds: int, seed: int) -> None:
    check_corpus(corpus)
    if folds < 2:
        raise ModelingError(f"Cross-validation needs at least 2 folds, not {folds}.")
    if not 0 <= seed < 2**63:
        raise ModelingError(f"The seed must be from 0 to {2**63 - 1}, not {seed}.")


def _check_class_sizes(classes: dict[str, np.ndarray], folds: int) -> None:
    needed = max(folds, _FEWEST_PER_CLASS)
    small = [f"{label!r} has {len(rows)}" for label, rows in classes.items() if len(rows) < needed]
    if small:
        listed = ", ".join(small[:5]) + (f", and {len(small) - 5} more" if len(small) > 5 else "")
        raise ModelingError(
            f"{folds} folds need at least {needed} distinct documents of every label, but "
            f"{listed}. Add documents, merge or remove these labels, or use fewer folds."
        )

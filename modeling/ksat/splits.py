"""A corpus's own split, or folds that keep its groups together."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from modeling.errors import ModelingError
from modeling.ksat.scheme import Scheme
from modeling.ksat.settings import Settings
from modeling.splits import Split, check_corpus, make_splits
from modeling.text import duplicate_key

_UNITS_PER_DEVELOPMENT_UNIT = 8
_PARTS = {
    "train": ("train", "training"),
    "development": ("dev", "development", "val", "valid", "validation"),
    "test": ("test", "testing"),
}


def plan_splits(
    corpus: pd.DataFrame, scheme: Scheme, settings: Settings
) -> tuple[np.ndarray, list[Split]]:
    """Each document's outcome, and the splits to run, stratified by outcome."""
    check_corpus(corpus)
    outcomes = scheme.outcomes_of(corpus["label"].tolist())
    named = corpus.assign(label=[scheme.outcomes[outcome].name for outcome in outcomes])
    splits = splits_of(named, folds=settings.folds, seed=settings.seed)
    return np.array(outcomes), splits[: settings.max_folds]


def splits_of(corpus: pd.DataFrame, *, folds: int, seed: int) -> list[Split]:
    """Honours the frame's `split` and `group` columns, where it has them."""
    check_corpus(corpus)
    if "split" in corpus:
        return [_own_split(corpus, seed)]
    return _grouped_folds(corpus, folds, seed)


def _own_split(corpus: pd.DataFrame, seed: int) -> Split:
    part_of = {word: part for part, words in _PARTS.items() for word in words}
    parts = corpus["split"].str.strip().str.lower().map(part_of)
    if parts.isna().any():
        raise ModelingError(
            f"The split of document {parts.isna().argmax() + 1} is not train, dev or test. "
            "Correct it, or choose another column."
        )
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

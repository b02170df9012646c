"""A corpus's splits, stratified by a scheme's outcomes."""

import numpy as np
import pandas as pd

from modeling.ksat.scheme import Scheme
from modeling.ksat.settings import Settings
from modeling.splits import Split, check_corpus, splits_of


def plan_splits(
    corpus: pd.DataFrame, scheme: Scheme, settings: Settings
) -> tuple[np.ndarray, list[Split]]:
    """Each document's outcome, and the splits to run, stratified by outcome."""
    check_corpus(corpus)
    outcomes = scheme.outcomes_of(corpus["label"].tolist())
    named = corpus.assign(label=[scheme.outcomes[outcome].name for outcome in outcomes])
    splits = splits_of(named, folds=settings.folds, seed=settings.seed)
    return np.array(outcomes), splits[: settings.max_folds]
